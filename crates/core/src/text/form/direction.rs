//! What goes from where to where, and what comes before what.

use super::token::{Kind, Reading, Token, clauses, text_at};
use crate::text::{
    lexicon::Lexicon,
    term::{StemId, Stems},
};

/// Chinese verbs and prepositions that stand between a source and its target.
static CHINESE_ARROWS: Lexicon = Lexicon::new("到 至 往 向 成 为 给 去 转 换 改 变 兑 译 发 寄 飞 升 降");
/// Words in which those characters point nowhere.
static FALSE_ARROWS: Lexicon = Lexicon::new(
    "收到 看到 找到 遇到 等到 直到 想到 不到 没到 到底 到期 到账 到货 至少 甚至 完成 成功 成员 因为 以为 为什 为啥 为何 发票 发现 发生",
);
/// Words in which 前 and 后 order no events.
static FALSE_TIMES: Lexicon =
    Lexicon::new("目前 当前 提前 售前 前台 前面 前往 前天 售后 最后 然后 后台 后面 后悔 后果 后续 后天");
/// After these "for" and "with" name what something is turned into.
static EXCHANGES: Lexicon =
    Lexicon::new("exchange exchanging swap swapping trade replace replacing substitute");
/// Words that an English phrase can open with before it gets to the point.
static OPENERS: Lexicon =
    Lexicon::new("a an the my your our his her their this that another other i you it is has to - =");
static HOW_MUCH: Lexicon = Lexicon::new("多久 多少 多长 多远 需要");
/// After these "to" begins an infinitive.
static TAKES_INFINITIVE: Lexicon = Lexicon::new(
    "want wanted need needed like have has had how able unable try tried trying possible going supposed allowed \
     take takes way do prior",
);

/// The most words, or twice as many characters, that one end of a link is taken to have.
const PHRASE: usize = 3;
/// Below this likeness, two texts have their ends in common by chance.
const SAME_TOPIC: f32 = 0.5;
/// With only one end in common, the texts must be this much alike.
const SAME_SENTENCE: f32 = 0.8;
/// This many phrasings that all name one end show that the intent is about it.
const CONSTANT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Axis {
    Place,
    Time,
}

/// A source and its target, or an earlier event and a later one.
#[derive(Clone, Debug)]
pub(super) struct Link {
    axis: Axis,
    ends: [End; 2],
}

#[derive(Clone, Debug, Default)]
struct End {
    terms: Stems,
    /// Whether a word such as "from" names the role. If not, it was inferred from the word order.
    marked: bool,
}

pub(super) fn read(tokens: &[Token]) -> Vec<Link> {
    clauses(tokens).flat_map(|clause| (0..clause.len()).filter_map(|at| link_at(clause, at))).collect()
}

fn link_at(clause: &[Token], at: usize) -> Option<Link> {
    let left = |marked| End { terms: phrase(clause[..at].iter().rev()), marked };
    let right = |marked| End { terms: phrase(clause[at + 1..].iter()), marked };
    let source_after = |from: usize| {
        let end = (from + 2..clause.len()).find(|&i| marks_target(clause, i)).unwrap_or(clause.len());
        End { terms: phrase(clause[from + 1..end].iter()), marked: true }
    };
    let (axis, source, target) = match clause[at].text {
        "前" | "后" if clause[at].is_part_of(&FALSE_TIMES) => return None,
        "before" | "prior" => (Axis::Time, left(false), right(true)),
        "after" => (Axis::Time, right(true), left(false)),
        "前" => (Axis::Time, right(false), left(true)),
        "后" => (Axis::Time, left(true), right(false)),
        "then" | "再" => (Axis::Time, left(false), right(false)),
        "从" | "由" if marks_source(clause, at) => (Axis::Place, source_after(at), End::default()),
        _ if marks_source(clause, at) => (Axis::Place, source_after(at), left(false)),
        _ if marks_target(clause, at) => {
            let from = (0..clause.len()).find(|&i| marks_source(clause, i));
            (Axis::Place, from.map_or_else(|| left(false), source_after), right(true))
        }
        _ => return None,
    };
    // "account" tells nothing in "from my savings account to my checking account".
    let apart = |end: &End, other: &End| End { terms: end.terms.without(&other.terms), marked: end.marked };
    Some(Link { axis, ends: [apart(&source, &target), apart(&target, &source)] })
}

fn marks_source(clause: &[Token], at: usize) -> bool {
    match clause[at].text {
        "from" | "从" => true,
        "of" => text_at(clause, at.wrapping_sub(1)) == "out",
        "由" => !clause[at].before.ends_with(['理', '自', '路']) && text_at(clause, at + 1) != "于",
        _ => false,
    }
}

fn marks_target(clause: &[Token], at: usize) -> bool {
    let token = &clause[at];
    match token.text {
        "to" => !TAKES_INFINITIVE.has(text_at(clause, at.wrapping_sub(1))),
        "into" | "onto" | "→" | "➡" | "⇒" => true,
        ">" => token.before.ends_with(['-', '=']),
        "for" | "with" => clause[..at].iter().any(|token| EXCHANGES.has(token.text)),
        _ => token.kind == Kind::Han && CHINESE_ARROWS.has(token.text) && !token.is_part_of(&FALSE_ARROWS),
    }
}

/// The terms of the phrase that `outward` meets first as it leads away from a marker.
fn phrase<'t>(outward: impl Iterator<Item = &'t Token<'t>>) -> Stems {
    let (mut tokens, mut width) = (Vec::<&Token>::new(), 0);
    for token in outward.filter(|token| !OPENERS.has(token.text)) {
        // A name may hold a character of grammar, as 成都 does, so one ends only a phrase that is under way.
        let under_way = width >= 2 && tokens.iter().any(|token| token.term.is_some());
        let ends = match token.kind {
            Kind::Word => token.term.is_none(),
            Kind::Han => under_way && (token.term.is_none() || token.opens(&HOW_MUCH).is_some()),
            Kind::Digits | Kind::Mark => false,
        };
        width += if token.kind == Kind::Han { 1 } else { 2 };
        if ends || width > 2 * PHRASE {
            break;
        }
        tokens.push(token);
    }
    let words = tokens.iter().filter(|token| token.kind == Kind::Word).filter_map(|token| token.term);
    // One shared character is a coincidence, so Chinese is compared in pairs, unless one is all there is.
    let pairs = tokens.windows(2).filter(|pair| {
        pair.iter().all(|token| token.kind == Kind::Han) && pair.iter().any(|token| token.term.is_some())
    });
    let pairs = pairs.map(|pair| {
        StemId::of(pair[0].text.min(pair[1].text).chars().chain(pair[0].text.max(pair[1].text).chars()))
    });
    let content = || tokens.iter().filter_map(|token| token.term);
    words.chain(pairs).chain(content().filter(|_| content().count() == 1)).collect()
}

impl Link {
    /// Whether our end `ours` is about the same thing as the other link's end `theirs`.
    fn meets(&self, ours: usize, other: &Self, theirs: usize) -> bool {
        self.axis == other.axis && self.ends[ours].terms.shared(&other.ends[theirs].terms).next().is_some()
    }

    /// Whether `form` gives our end `end` the same role.
    fn is_echoed(&self, end: usize, form: &Form) -> bool {
        form.feature.iter().any(|other| self.meets(end, other, end))
    }
}

type Form<'a> = Reading<'a, Vec<Link>>;

pub(super) fn conflicts(question: &Form, phrasings: &[Form]) -> bool {
    let opposes = |form: &Form, theirs| {
        let mut least =
            question.feature.iter().filter_map(|ours| opposition(ours, theirs, question, phrasings));
        least.any(|likeness| form.terms.likeness(question.terms) >= likeness)
    };
    phrasings.iter().any(|form| form.feature.iter().any(|theirs| opposes(form, theirs)))
}

/// If two links are at odds, how alike their texts must be for that to be a conflict.
fn opposition(ours: &Link, theirs: &Link, question: &Form, phrasings: &[Form]) -> Option<f32> {
    if ours.meets(0, theirs, 1) && ours.meets(1, theirs, 0) {
        let mut known = phrasings.iter().flat_map(|form| form.feature);
        let attested = known.any(|link| ours.meets(0, link, 0) && ours.meets(1, link, 1));
        return (!attested).then_some(SAME_TOPIC);
    }
    let unattested =
        |end: usize| ours.ends[end].marked && !phrasings.iter().any(|form| ours.is_echoed(end, form));
    [(0, 1), (1, 0)].into_iter().find_map(|(end, other)| {
        // "to savings" against "from savings", with the other end left unsaid.
        if theirs.ends[other].marked && ours.meets(end, theirs, other) && unattested(end) {
            return Some(if ours.axis == Axis::Time { SAME_TOPIC } else { SAME_SENTENCE });
        }
        // The same start, but not the one destination that every phrasing names, or the other way round.
        let diverted = phrasings.len() >= CONSTANT
            && ours.meets(other, theirs, other)
            && !ours.ends[end].terms.is_empty()
            && !theirs.is_echoed(end, question)
            && phrasings.iter().all(|form| theirs.is_echoed(end, form))
            && unattested(end);
        diverted.then_some(SAME_TOPIC)
    })
}
