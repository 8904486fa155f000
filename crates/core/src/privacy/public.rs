//! Telling the company's own details, and made-up examples, from a customer's in an answer.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Detail, DetailKind,
    folded::Folded,
    rule::{Candidate, cue},
};
use crate::text::is_han;

static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r#"(?:\b(?:e\.g\.?|for example|for instance|example:|such as|(?:looks?|something) like|format(?:ted)?(?: is| as| like)?)
        |例如|比如|示例|形如|格式[为是如]?|[(,]如)[ ,:*`"'#]*$"#,
    )
});

static COMPANY: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"\b(?:(?:call|contact|e-?mail|reach|text|message|visit|find|follow|write to|out to) us|hotline|helpline
        |(?:call|contact|e-?mail|reach) (?:our|support|customer)|we(?:'re| are) (?:located|based)
        |our (?:[a-z]+ ){0,2}(?:office|store|shop|showroom|warehouse|headquarters|address|number|line|e-?mail))\b
        |客服(?:电话|邮箱|微信|qq)|热线|官方(?:电话|邮箱|微信)|(?:联系|致电|拨打)(?:我们|客服)|(?:售后|投诉|服务|咨询)(?:电话|邮箱)
        |(?:门店|本店|总部|仓库|退货|我们的)(?:地址|电话|邮箱|位于)",
    )
});

static CUSTOMER: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"\b(?:your?|on file|registered|sent|shipped|delivered|from|courier|driver)\b|[您你]的|[您你]预?留|绑定|注册|收[货件]|已|快递员|骑手",
    )
});

static COMPANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"^(?:(?:\+?86[ -]?)?[48]00(?:[ -]?\d){7}|(?:\+?1[ .-]?)?\(?8(?:00|33|44|55|66|77|88)\)?(?:[ .-]?\d){7}
        |(?:080[08]|03[0347][035]|1[38]00)(?:[ -]?\d){6,7})$
        |^(?:support|help|helpdesk|info|contact|sales|service|services|care|customer[a-z._-]*|billing|returns|refunds|orders
        |hello|privacy|legal|security|press|careers|feedback|complaints|no-?reply|kefu|cs)@",
    )
});

/// "Your e-mail is info@…" is a customer's, though the mailbox has a role's name.
static CUSTOMERS_OWN: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"(?:\byour (?:[a-z-]+ ){0,2}(?:e-?mail|address|phone|number|account|order)(?: on file)?,?|\b(?:sent|registered) (?:[a-z]+ ){0,4}(?:to|with)
        |[您你]<han>{0,5}(?:邮箱|电话|号码?|订单)|已发送?[到至])<is>#?$",
    )
});

/// Whether the answer itself shows a detail to be an example or the company's.
pub(super) fn is_evident(answer: &str, detail: &Detail) -> bool {
    let found = Candidate::at(answer, detail.range.clone());
    let is_contact = matches!(
        detail.kind,
        DetailKind::Phone | DetailKind::Email | DetailKind::Address | DetailKind::Messenger
    );
    let may_be_phone = is_contact || detail.kind == DetailKind::Number;
    EXAMPLE.is_match(found.before)
        || (may_be_phone && COMPANY_SHAPE.is_match(found.text) && !CUSTOMERS_OWN.is_match(found.before))
        || (is_contact && follows_company_cue(found.before))
        // Article numbers and service lines are common in answers, and are nobody's unless said to be.
        || (detail.kind == DetailKind::Number && !CUSTOMER.is_match(found.before))
}

/// The cue is in the same sentence, and nothing since has turned to the customer.
fn follows_company_cue(before: &str) -> bool {
    COMPANY.find_iter(before).last().is_some_and(|cue| {
        let since = &before[cue.end()..];
        !since.contains(['。', '!', '?', ';', '\n']) && !since.contains(". ") && !CUSTOMER.is_match(since)
    })
}

/// The operator's texts, without case, spacing or punctuation: a hotline is the same however it is grouped.
#[derive(Default)]
pub(super) struct PublicTexts {
    letters: String,
    /// The offsets at which a word begins or ends, in order. "Ann" does not stand in "cannot".
    edges: Vec<usize>,
}

impl PublicTexts {
    pub fn read(texts: &[&str]) -> Self {
        let mut public = Self::default();
        for text in texts {
            public.add(&Folded::of(text));
            public.letters.push('\n');
        }
        public
    }

    pub fn hold(&self, detail: &str) -> bool {
        let mut sought = Self::default();
        sought.add(detail);
        let is_edge = |offset| self.edges.binary_search(&offset).is_ok();
        !sought.letters.is_empty()
            && self
                .letters
                .match_indices(&sought.letters)
                .any(|(at, found)| is_edge(at) && is_edge(at + found.len()))
    }

    fn add(&mut self, text: &str) {
        let mut in_word = false;
        for c in text.chars() {
            let continues = c.is_alphanumeric() && !is_han(c);
            if !(in_word && continues) {
                self.edges.push(self.letters.len());
            }
            in_word = continues;
            self.letters.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        }
        self.edges.push(self.letters.len());
    }
}
