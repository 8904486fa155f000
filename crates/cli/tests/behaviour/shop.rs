//! A small shop's knowledge, and questions to ask it.

pub const PASSWORD: &str = "Choose Forgot password on the sign-in page.";
pub const ADDRESS: &str = "发货前，可以在订单详情页修改收货地址。";
pub const HUMAN: &str = "I am passing you to a colleague.";

/// Five FAQs with ten phrasings.
pub const FAQS: &str = "\
id,question,answer,action
password,How do I reset my password?,Choose Forgot password on the sign-in page.,
password,I forgot my password,Choose Forgot password on the sign-in page.,
password,Where can I change my password?,Choose Forgot password on the sign-in page.,
cards,Which credit cards do you accept?,\"Visa, Mastercard and UnionPay.\",
cards,Can I pay by credit card?,\"Visa, Mastercard and UnionPay.\",
human,I want to talk to a human,I am passing you to a colleague.,handoff
address,怎么修改收货地址,发货前，可以在订单详情页修改收货地址。,
address,收货地址填错了怎么办,发货前，可以在订单详情页修改收货地址。,
invoice,怎么开发票,在订单详情页点击“申请开票”。,
invoice,可以开发票吗,在订单详情页点击“申请开票”。,
";

pub const BREWING: &str = "# Brewing\n\nSteep green tea for two minutes in water at 80 degrees.";
pub const DELIVERY: &str = "# 配送\n\n寄往新疆的包裹需要七天送达。";

/// A question, and other words for it.
pub struct Wordings {
    pub first: &'static str,
    pub second: &'static str,
    pub third: &'static str,
}

/// An FAQ's own phrasing comes first.
pub const RESET: Wordings = Wordings {
    first: "How do I reset my password?",
    second: "How can I reset my password?",
    third: "Hi, how do I reset my password please?",
};
pub const MOVE: Wordings =
    Wordings {
        first: "怎么修改收货地址", second: "请问如何修改收货地址", third: "收货地址怎么修改"
    };

/// No FAQ answers these.
pub const STEEP: Wordings = Wordings {
    first: "How long should I steep green tea?",
    second: "For how long should I steep green tea?",
    third: "Hi, how long should I steep the green tea?",
};
pub const STORE: Wordings =
    Wordings {
        first: "普洱茶怎么保存", second: "请问普洱茶怎么保存", third: "普洱茶如何保存呢"
    };
pub const WRAP: Wordings = Wordings {
    first: "Do you offer gift wrapping?",
    second: "Hi, do you offer gift wrapping?",
    third: "Hello, do you offer gift wrapping please?",
};
