use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The conflict of `question` with an intent whose phrasings are `known`, separated by " | ".
fn check(known: &str, question: &str) -> Option<Conflict> {
    let phrasings: Vec<Form> = known.split(" | ").map(Form::of).collect();
    conflict(&Form::of(question), phrasings.iter())
}

/// Each pair must give `expected`, whichever of the two is the stored phrasing.
#[track_caller]
fn check_pairs(expected: Option<Conflict>, pairs: &[(&str, &str)]) {
    let both_ways = pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
    let found = both_ways.map(|(known, question)| (known, question, check(known, question)));
    let wrong: Vec<_> = found.filter(|&(.., found)| found != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:?}");
}

#[test]
fn denying_what_the_other_affirms_conflicts() {
    check_pairs(
        Some(Conflict::Negation),
        &[
            ("Which plans include support?", "Which plans don’t include support?"),
            ("i received the code", "i didnt receive the code"),
            ("Can I board with a passport?", "Can I board without a passport?"),
            ("Is the deposit refundable?", "Is the deposit non-refundable?"),
            ("Can I return opened boxes?", "Can I return unopened boxes?"),
            ("I have an account, how do I order?", "I have no account, how do I order?"),
            ("Which lost items are covered?", "Which lost items aren't covered?"),
            ("Which seats can be booked?", "Which seats are not open to booking?"),
            ("哪些地区免运费", "哪些地区不免运费"),
            ("哪些地区包邮", "哪些地区不包邮"),
            ("已付款的订单在哪", "未付款的订单在哪"),
            ("有发票能保修吗", "沒有發票能保修嗎"),
            ("这个能报销吗", "這個無法報銷嗎"),
            ("会员能用券吗", "非会员能用券吗"),
            ("收到验证码了", "收不到验证码"),
            ("给我发短信", "别给我发短信"),
            ("哪些能无理由退", "哪些不能无理由退"),
        ],
    );
}

#[test]
fn other_ways_to_say_the_same_do_not() {
    check_pairs(
        None,
        &[
            ("I forgot my PIN", "I can't remember my PIN"),
            ("My payment failed", "My payment didn't go through"),
            ("How do I pay?", "I don't know how to pay"),
            ("Is it in stock?", "Is it in stock or not?"),
            ("The size is unavailable", "The size is not available"),
            ("能开发票吗", "能不能开发票"),
            ("可以开发票吗", "可以不可以开发票"),
            ("有现货吗", "有没有现货"),
            ("发货了吗", "发货了没有啊"),
            ("无法登录", "登录不上"),
            ("登录失败", "没办法登录"),
            ("怎么退货", "不好意思，不知道怎么退货"),
        ],
    );
    for text in [
        "非常好用",
        "质量不错",
        "无线耳机",
        "未来会降价吗",
        "有什么区别吗",
        "别的颜色",
        "是不是正品",
        "差不多到了",
    ] {
        assert!(!Form::of(text).polarity.negates(), "{text}");
    }
}

#[test]
fn a_phrasing_that_shows_the_negation_clears_it() {
    let question = "My card has not arrived";
    assert_eq!(check("Has my card arrived?", question), Some(Conflict::Negation));
    assert_eq!(check("Has my card arrived? | The card never arrived", question), None);
}

#[test]
fn a_stray_phrasing_does_not_clear_the_opposite_of_a_known_sentence() {
    let known = "Which seats cannot be reserved? | Exceptions and rules for reserving";
    assert_eq!(check(known, "Which seats can be reserved?"), Some(Conflict::Negation));
}

#[test]
fn one_quantity_has_many_spellings() {
    check_pairs(
        None,
        &[
            ("7 days", "seven days"),
            ("a 14-day trial", "a trial of two weeks"),
            ("$1,250", "one thousand two hundred and fifty dollars"),
            ("twenty-first", "21st"),
            ("30 minutes", "half an hour"),
            ("2.5 kg", "two and a half kilos"),
            ("1.5 litres", "one point five l"),
            ("iphone15promax", "iPhone 15 Pro Max"),
            ("256G", "256 GB"),
            ("七天", "７天"),
            ("兩萬五", "2.5万"),
            ("一百零五元", "105块"),
            ("借三万", "借3w"),
            ("九块九", "9.9元"),
            ("半年", "6个月"),
            ("一个半小时", "90分钟"),
            ("两斤", "一千克"),
            ("八五折", "8.5折"),
            ("百分之二十", "打20%"),
            ("零下五度", "-5度"),
            ("双十一", "双11"),
            ("2 adults and 1 child", "1 child and 2 adults"),
        ],
    );
}

#[test]
fn another_value_unit_or_bound_conflicts() {
    check_pairs(
        Some(Conflict::Quantity),
        &[
            ("7 days", "70 days"),
            ("7 days", "7 months"),
            ("7 days", "7 business days"),
            ("a week", "a month"),
            ("1.5", "15"),
            ("10²", "102"),
            ("at .5", "at 5"),
            ("at -5 degrees", "at 5 degrees"),
            ("$20", "€20"),
            ("20%", "20 dollars"),
            ("9am", "9pm"),
            ("the first order", "the second order"),
            ("one bag", "two bags"),
            ("Galaxy S24", "Galaxy A24"),
            ("Pixel 8", "Pixel 8 Pro"),
            ("version 1.2.3", "version 1.2.4"),
            ("orders over $50", "orders under $50"),
            ("2 adults and 1 child", "1 adult and 2 children"),
            ("三天", "三周"),
            ("买一件", "买两件"),
            ("十五元", "五十元"),
            ("一万五", "一万零五"),
            ("七天内", "七天后"),
            ("满100减20", "满20减100"),
        ],
    );
}

#[test]
fn a_phrasing_without_a_unit_does_not_clear_another_unit() {
    assert_eq!(check("send 200", "send 200 euros"), None);
    assert_eq!(check("send 200 | send $200", "send 200 euros"), Some(Conflict::Quantity));
}

#[test]
fn numerals_inside_words_are_no_quantities() {
    for text in [
        "问一下",
        "买一个",
        "一般多久",
        "便宜一点",
        "万一坏了",
        "千万别",
        "十分感谢",
        "三星手机",
        "二维码",
        "周五天气",
        "this one",
        "a new one please",
    ] {
        assert!(Form::of(text).quantities.is_empty(), "{text}");
    }
}

#[test]
fn numbers_are_free_once_the_phrasings_vary_in_them() {
    let question = "timer for 9 minutes";
    assert_eq!(check("timer for 5 minutes | 5 minute timer", question), Some(Conflict::Quantity));
    assert_eq!(check("timer for 5 minutes | 20 minute timer | timer, 1 hour", question), None);
}

#[test]
fn a_number_that_every_phrasing_names_cannot_be_left_out() {
    assert_eq!(
        check("PS5 price | cost of a PS5 | how much is the PS 5", "PS price"),
        Some(Conflict::Quantity)
    );
    assert_eq!(check("PS5 price | console price | how much is the PS 5", "PS price"), None);
}

#[test]
fn swapped_roles_conflict() {
    check_pairs(
        Some(Conflict::Direction),
        &[
            ("Flights from Oslo to Rome", "Flights to Oslo from Rome"),
            ("Convert PDF to Word", "Convert Word into PDF"),
            ("USD → EUR", "EUR->USD"),
            ("Transfer to my wallet", "Transfer from my wallet"),
            ("Exchange a medium for a large", "Exchange a large for a medium"),
            ("Do I pay before delivery?", "Do I pay after delivery?"),
            ("从杭州到南京", "從南京到杭州"),
            ("成都飞长沙", "长沙飞成都"),
            ("中译英", "英译中"),
            ("微信转支付宝", "支付宝转微信"),
            ("把积分换成余额", "把余额换成积分"),
            ("大码换小码", "小码换大码"),
            ("发货前能改地址吗", "发货之后能改地址吗"),
            ("先付款再发货", "先发货再付款"),
        ],
    );
}

#[test]
fn a_destination_that_every_phrasing_names_cannot_change() {
    let known = "杭州到南京多少钱 | 从杭州去南京的票价 | 杭州飞南京要几块";
    assert_eq!(check(known, "杭州到西安多少钱"), Some(Conflict::Direction));
    assert_eq!(check(known, "从杭州到南京贵吗"), None);
}

#[test]
fn the_same_roles_in_another_order_do_not() {
    check_pairs(
        None,
        &[
            ("Flights from Oslo to Rome", "Flights to Rome from Oslo"),
            ("Pay before delivery", "Delivery after I pay"),
            ("从杭州寄到南京", "寄到南京，从杭州发"),
            ("怎么转账到银行卡", "银行卡怎么转账"),
            ("退款到银行卡了吗", "银行卡收到退款了吗"),
        ],
    );
}

#[test]
fn a_fraction_is_one_number_and_a_range_is_two() {
    let apart = [("1-2 tablets", "1/2 tablets"), ("3/4 inch", "3 to 4 inch"), ("一到两片", "二分之一片")];
    check_pairs(Some(Conflict::Quantity), &apart);
    check_pairs(
        None,
        &[
            ("1/2 hour", "30 minutes"),
            ("¾ cup", "3/4 cup"),
            ("四分之三杯", "3/4杯"),
            ("on 3/4/2026", "on 3-4-2026"),
        ],
    );
}

#[test]
fn must_is_not_may_unless_the_question_only_asks_how() {
    check_pairs(
        Some(Conflict::Modality),
        &[
            ("Must I pay in advance?", "May I pay in advance?"),
            ("Is a deposit required?", "Is a deposit optional?"),
            ("How much can I top up?", "How much do I have to top up?"),
            ("一定要实名吗", "可不可以实名"),
            ("要带身份证吗", "能带身份证吗"),
        ],
    );
    check_pairs(
        None,
        &[
            ("Can I change my PIN?", "I need to change my PIN"),
            ("What can I do about a late fee?", "What do I need to do about a late fee?"),
            ("Do I need to sign?", "Can you tell me if I have to sign?"),
            ("我要退货可以吗", "能退货吗"),
            ("退款需要多久", "退款多久能到"),
        ],
    );
}

#[test]
fn languages_are_kept_apart() {
    let texts = [
        "How do I pay?",
        "怎么付款",
        "支払い方法は何ですか",
        "어떻게 결제하나요",
        "Как оплатить?",
        "كيف أدفع",
        "¿Cómo puedo pagar?",
        "Comment puis-je payer ?",
        "Wie kann ich bezahlen?",
    ];
    for (index, one) in texts.iter().enumerate() {
        for other in &texts[..index] {
            check_pairs(Some(Conflict::Language), &[(one, other)]);
        }
    }
    assert_eq!(check("VIP | 会员是什么", "What is VIP?"), Some(Conflict::Language));
    assert_eq!(check("怎么付款 | How do I pay?", "How can I pay?"), None);
}

#[test]
fn borrowed_names_do_not_change_the_language() {
    check_pairs(
        None,
        &[
            ("Apple Watch Ultra保修", "手表保修多久"),
            ("Do you sell 龙井?", "Do you sell green tea?"),
            ("Is the café in La Paz open?", "opening hours"),
        ],
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_conflicts_with_itself(
        text in "(不|没|无|别|从|到|前|后|一|两|十|万|点|半|块|个|天|第|退|货|not |no |from |to |after |one |a |half |hundred |and |card |box |pro |[0-9]|[-$.,:% ]|\\PC){0,14}"
    ) {
        let form = Form::of(&text);
        prop_assert_eq!(conflict(&form, [&form].into_iter()), None);
    }
}
