use askonce_core::{
    ids::IntentId,
    matching::{NEIGHBOURS, Vote},
    text::Wording,
    vector::Vector,
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::scope::{assess, cold, generated, vote};

#[test]
fn content_words_leave_out_grammar_and_politeness() {
    let check = |text: &str, expected: &[&str]| {
        assert_eq!(Wording::of(text).content_words().collect::<Vec<_>>(), expected, "{text}");
    };
    check("Hi, could you please tell me how I'd return these gifts? Thanks!", &["return", "gift"]);
    check("I paid on Monday", &["pay", "monday"]);
    check("Turn the alerts on", &["turn", "alert", "-on"]);
    check("你好，请问一下我要怎样修改地址呀？", &["改", "地址"]);
    check("請問ＶＩＰ發票", &["vip", "发票"]);
    check("Thanks!", &["thank"]);
    check("?!", &[]);
}

#[test]
fn a_homophone_votes_for_the_word_it_sounds_like() {
    assert_eq!(vote("发漂", &[&["发货"], &["发票"], &["发热"]]).leaders()[0].intent, IntentId(1));
}

#[test]
fn copies_of_one_phrasing_do_not_outvote_a_closer_one() {
    let copies = ["change my delivery address"; NEIGHBOURS - 1];
    let vote = vote("change my billing address", &[&copies, &["change the billing address"]]);
    assert_eq!(vote.leaders()[0].intent, IntentId(1));
}

#[test]
fn an_empty_scope_has_no_leader() {
    let vote = Vote::take(&Wording::of("hello"), &Vector::normalised(&[1.0]).unwrap(), &[]);
    assert_eq!(vote.leaders(), []);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_a_chance(question in "(\\PC|[ '.,的了我退a-e]){0,40}", known in "(\\PC|[ '.,的了我退a-e]){0,40}") {
        let chance = cold().chance_wrong(&assess(&question, &[&[&known], &["refund"]], generated));
        prop_assert!((0.0..=1.0).contains(&chance));
    }
}
