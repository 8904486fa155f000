//! What a question is about, and the kinds of word that conversations turn on.

use std::{collections::HashSet, sync::LazyLock};

use crate::text::Wording;

/// Words held as the stems that matching reads from them, so that inflections and synonyms are covered.
pub(super) struct Vocabulary(HashSet<String>);

impl Vocabulary {
    fn of(words: &str) -> Self {
        Self(words.split_whitespace().flat_map(|word| stems(&word.replace('_', " "))).collect())
    }

    pub fn has(&self, stem: &str) -> bool {
        self.0.contains(stem)
    }
}

/// The stems of the words that say what `text` is about. "How much does it cost?" has none.
pub(super) fn subjects(text: &str) -> HashSet<String> {
    stems(text).into_iter().filter(|stem| !OF_ANYTHING.has(stem)).collect()
}

/// Whether a word singles out no product or case.
pub(super) fn is_general(stem: &str) -> bool {
    [&OF_ANY_BUSINESS, &OF_MONEY, &OF_SIGNING_IN, &OF_A_PRODUCT].iter().any(|words| words.has(stem))
}

fn stems(text: &str) -> Vec<String> {
    Wording::of(text).content_words().map(String::from).collect()
}

/// What can be asked of anything, and so names nothing.
static OF_ANYTHING: LazyLock<Vocabulary> = LazyLock::new(|| {
    Vocabulary::of(
        "when where why who how_long how_much how_many how_often cost fee charge free extra expensive cheap cheaper
        deadline limit minimum maximum requirement condition exception difference example alternative next
        work long usually normally total available again necessary
        多久 何时 为什么 多少钱 多少 几天 几点 钱 价格 费用 收费 免费 手续费 贵 便宜 期限 限制 条件 要求 材料 区别 例子 意思
        其他 别的 接下来 下一步 最多 最少 一共 用",
    )
});

/// What is asked of a product, and has another answer for each.
pub(super) static OF_A_PRODUCT: LazyLock<Vocabulary> = LazyLock::new(|| {
    Vocabulary::of(
        "warranty guarantee battery size color weight weigh dimension material stock spec specification feature
        waterproof compatible install assemble clean wash manual accessory ingredient
        保修 保修期 质保 保质期 电池 续航 尺寸 尺码 颜色 重量 材质 库存 有货 现货 参数 功能 防水 兼容 安装 清洗 说明书 配件 成分",
    )
});

pub(super) static OF_MONEY: LazyLock<Vocabulary> = LazyLock::new(|| {
    Vocabulary::of(
        "pay payment refund money card bill billing checkout installment instalment transfer deposit withdraw top currency
        付 退款 退钱 到账 扣款 分期 充值 提现 转账 账单 限额",
    )
});

/// Matters that are the same in every place and on every day.
pub(super) static OF_SIGNING_IN: LazyLock<Vocabulary> = LazyLock::new(|| {
    Vocabulary::of(
        "password reset forget change recover username login log_in sign_in account email newsletter unsubscribe
        密码 重置 忘记 找回 修改 用户名 昵称 头像 登录 账号 邮箱",
    )
});

/// What any business is asked about.
static OF_ANY_BUSINESS: LazyLock<Vocabulary> = LazyLock::new(|| {
    Vocabulary::of(
        "order place track tracking status cancel ship shipping deliver arrive package address return exchange policy
        invoice receipt discount coupon code promo voucher gift wrap point loyalty reward program membership member
        subscription accept apply request update create delete close open opening hour time day business store shop
        location located contact reach support customer service phone number call speak talk agent human complaint
        register sign_up profile privacy data app website online buy product period credit check add remove send receive
        订单 下单 物流 快递 发货 送货 配送 到货 收到 收货 地址 运费 包邮 取消 查 退货 退 换 换货 退换 政策 规则 售后 发票 开 开具
        优惠 优惠券 折扣 活动 积分 会员 领 申请 注册 注销 绑定 手机号 电话 联系 客服 人工 投诉 营业 营业时间 时间 上班 下班 门店
        商品 买 货 送 发 兑换 信息 货到付款",
    )
});
