use askonce_core::privacy::{BadPattern, Detector, Topics};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::check;

#[test]
fn details_are_found() {
    let texts = include_str!("private.txt").trim().replace('\n', "|");
    check(&texts, |text| Detector::default().is_private(text));
}

#[test]
fn everyday_numbers_places_and_roles_are_no_details() {
    check(
        "Is it $1299.99 or 12999 yen?|It cost 1,234,567.89|Will it come by 2024-03-15 10:30?|from 03/15/2024 to 04/01/2024|
        open 09:00-18:00?|Can I order 1500 flyers?|my order 2 days ago|order 500ml bottles|version 10.0.19045|
        error 0x80070057|error code 50012|Error E1234|iPhone 15 Pro 256GB|RTX 4090|WH-1000XM5|Mate 60|i7-13700K|SM-G991B|
        1920x1080|20000mAh|sizes 38 39 40 41 42|2022 2023 2024|between 1000-20000|ISO 27001|a 2 TB Hard Drive|
        5 minutes down the road|Do you ship to Berlin?|I live in New York|I'm sorry|I'm in Germany|I'm Canadian|
        I AM NOT HAPPY|This is Ridiculous|my name is spelled wrong|How do I change my name?|Hi Team, any news?|
        Thanks, Bye|my plan ends in 2025|my password is wrong|my username is not working|Is this Apple Pay?|
        北京有门店吗|我是会员|我是新用户|我是高级会员|我是江苏的|我叫了外卖|我叫的车没来|收件人怎么改|我姓名写错了|满10000减500|
        １２９９９元贵吗|2024年3月15日能到吗|错误码40013|地铁2号线能到吗|我知道3号发货|有女士手表吗|微信支付可以吗|订单3天没发货|
        能寄到上海市浦东新区吗|华为Mate60多少钱|打95588没人接|密码为6-16位|您好，高峰期，会慢吗|biotin 10000mcg",
        |text| Detector::default().find(text).is_empty(),
    );
}

#[test]
fn masking_replaces_the_detail_and_keeps_the_rest() {
    for (text, masked) in [
        ("I'm John Smith, order #12345, j@x.org", "I'm [name], order #[reference], [email]"),
        ("Call (212) 555-0188 about 4111 1111 1111 1111.", "Call [phone] about [card]."),
        ("Ship to 12 Elm St, Springfield please", "Ship to [address] please"),
        ("我叫陳大文，電話１３９１２３４５６７８。", "我叫[name]，電話[phone]。"),
        ("送到北京市朝阳区建国路88号3栋502室可以吗", "送到[address]可以吗"),
        ("身份证110101199003077758丢了", "身份证[identity]丢了"),
        ("是138\u{200b}1234\u{a0}5678吗", "是[phone]吗"),
        ("iPhone 15 多少钱？", "iPhone 15 多少钱？"),
    ] {
        assert_eq!(Detector::default().mask(text), masked);
    }
}

#[test]
fn an_answer_with_a_customers_detail_is_private() {
    check(
        "Your order 88231 went to 12 Elm St|Hi John, it has shipped.|Dear Ms. Okafor, we are sorry.|Sure, Anna! It is free.|
        Your order **4471** is late.|Your email is info@acme.com|Contact us if your number 415-555-2671 is wrong.|
        Call us any time. The parcel is at 12 Elm St.|We refunded the card ending in 4242.|您的手机号138…已绑定|
        张先生您好，已发货|王小明，您好|您的手机号138****5678|请联系客服，您的地址是建国路88号",
        |answer| Detector::default().answer_is_private(answer, &["Call 415-555-0100."]),
    );
}

#[test]
fn company_contacts_and_examples_are_public() {
    check(
        "Write to support@acme.com.|Dial 1-800-555-0199.|Call us at (212) 555-0188.|Our store is at 5 Market Street.|
        Enter your order number (e.g. ORD-2024-001).|Hi there! Returns take 30 days.|请拨打400-123-4567|
        客服电话：010-62345678|门店地址：上海市南京东路100号|订单号形如 202403150012|尊敬的顾客，您好",
        |answer| !Detector::default().answer_is_private(answer, &[]),
    );
}

#[test]
fn what_the_operator_wrote_is_public() {
    let public = ["Tel. (415) 555 0100. We cannot send to 9 Dock Road.", "自提點：杭州市文三路２５９號"];
    let is_private = |answer: &str| Detector::default().answer_is_private(answer, &public);
    check("Try 415-555-0100.|Bring it to 9 Dock Road.|可以去西湖边的文三路259号取", |answer| {
        !is_private(answer)
    });
    check(
        "Try 415-555-0100 or 415-555-0101.|Bring it to 19 Dock Road.|Hi Ann, yes.|去文三路25号取",
        is_private,
    );
}

#[test]
fn a_knowledge_base_adds_patterns() {
    let detector = Detector::new(&[r"\bZZ-\d{2}\b".into(), r"會籍（\d）".into()]).unwrap();
    assert_eq!(detector.mask("查ｚｚ-４２和会籍(7)"), "查[private]和[private]");
    assert!(detector.answer_is_private("It is ZZ-42.", &[]));
    assert!(!detector.is_private("会籍7"));
}

#[test]
fn bad_patterns_are_refused() {
    let refusal = |pattern: &str| Detector::new(&[pattern.into()]).unwrap_err();
    assert!(matches!(refusal("("), BadPattern::Invalid { .. }));
    assert!(matches!(refusal("(a{1000}){1000}"), BadPattern::Invalid { .. }));
    assert_eq!(refusal("a*"), BadPattern::MatchesEmpty("a*".into()));
    assert_eq!(refusal(&"a".repeat(513)), BadPattern::TooLong(513));
    assert_eq!(Detector::new(&vec!["a".into(); 33]).unwrap_err(), BadPattern::TooMany(33));
}

#[test]
fn topics_ignore_case_width_script_and_inflection() {
    let topics = Topics::new(["balance", "Stock", "库存", "delivery time", "cancel", " ", "VIP价"]);
    check(
        "My BALANCES?|ｓｔｏｃｋ|Is it stocked?|還有庫存嗎|delivery-times|查balance吧|it was cancelled|vip 价多少",
        |text| topics.matches(text),
    );
    check("Stockholm|imbalance|time of delivery|仓库|", |text| !topics.matches(text));
    assert!(!Topics::default().matches("stock"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn details_are_ordered_slices_of_any_text(
        text in "(我叫|張|路|號|order |I'm |Ann|é|İ|㍿|\u{200b}|@a.cn|[0-9]{1,6}|[０-９]{4}|[ .#+-]|\\PC){0,24}"
    ) {
        let detector = Detector::default();
        let details = detector.find(&text);
        prop_assert_eq!(detector.is_private(&text), !details.is_empty());
        prop_assert!(details.iter().all(|detail| text.get(detail.range.clone()).is_some_and(|s| !s.is_empty())));
        prop_assert!(details.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
    }
}
