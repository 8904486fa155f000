//! What a text denies, and whether an intent affirms it.
//!
//! "I can't remember my password" and "I forgot my password" are one question, so a negation alone proves
//! nothing. A conflict needs the same word denied on one side and affirmed on the other.

use super::token::{Kind, Reading, Token, clauses, text_at};
use crate::text::{
    english::root,
    lexicon::Lexicon,
    term::{StemId, Stems},
};

static ENGLISH_NEGATORS: Lexicon = Lexicon::new(
    "not never neither nor none nothing cannot unable cant dont doesnt didnt isnt arent wasnt werent wont \
     wouldnt couldnt shouldnt mustnt hasnt havent havnt hadnt aint",
);
/// Words that hold a negative character and deny nothing.
static FALSE_NEGATORS: Lexicon = Lexicon::new(
    "不错 不过 不仅 不但 不管 不论 不然 不少 不久 不断 不如 不同 不锈 不粘 不止 不好意思 不得不 差不多 要不 \
     没事 没错 没关系 没问题 没想到 淹没 没收入 无线 无论 无限 无数 无锡 无聊 无语 无人机 未来 非常 非洲 非得 非要 \
     除非 南非 是非",
);
/// What follows 不 in "收不到" and "用不了", where the verb that is denied comes first.
static COMPLEMENTS: Lexicon = Lexicon::new("了 到 上 开 进 出 动 起 掉 下 来 去 见 着 成 通");
/// Not knowing how is just a way of asking how.
static HEDGES: Lexicon =
    Lexicon::new("know sure understand figure certain idea clue 知道 知 清楚 明白 懂 确定 晓得 了解");
static QUESTION_WORDS: Lexicon = Lexicon::new("how what where when why which who whether if");
static SCOPE_ENDS: Lexicon = Lexicon::new(
    "and but so because if when while although though how what where why which who \
     但 可是 所以 因为 而且 怎 咋 如何 吗 呢 啊 呀 吧 我想 请问",
);
/// Words that say "not" without a negator, so that a text with one may reword a negation.
static SETBACKS: Lexicon = Lexicon::new(
    "fail fails failed failing failure decline declined declining reject rejected refuse refused deny denied \
     forgot forget forgotten lost missing wrong broken stopped stuck blocked error trouble problem problems \
     issue issues pending waiting still yet exclude excludes excluded exempt banned prohibited \
     失败 忘 丢 坏 错误 故障 异常 拒 禁止 缺 漏 迟迟 卡住 排除 除外 免",
);
static NEGATIVE_ADJECTIVES: Lexicon = Lexicon::new(
    "invalid inactive incorrect incomplete ineligible incompatible insufficient inaccurate inaccessible \
     impossible illegal unpaid unsent unsold unworn unsafe unsuccessful",
);

/// From this likeness on, two texts are the same sentence but for the negation.
const SAME_SENTENCE: f32 = 0.8;
/// The likeness needed where negations are common among the phrasings, and so say less.
const SAME_POINT: f32 = 0.7;
/// Below this likeness, a word that two texts share is a coincidence.
const SAME_TOPIC: f32 = 0.4;
/// How much nearer the opposing phrasing must be to overrule one that agrees.
const CLEARLY_NEARER: f32 = 0.25;

#[derive(Clone, Debug)]
pub(super) struct Polarity {
    /// The words that negators bear on directly.
    denied: Stems,
    /// The words outside any negation's reach. Those inside it, but not denied, are in neither set.
    affirmed: Stems,
    setbacks: Stems,
    /// Whether a whole clause is negated, and not just one word as in 无理由退货.
    negates_a_clause: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// "not", 不: the rest of the clause.
    Clause,
    /// "without", 无: the next word.
    Word,
    /// 登录不上: the verb before it.
    Verb,
}

#[derive(Clone, Copy, PartialEq)]
enum Stance {
    Affirmed,
    Unclear,
    Denied,
}

impl Polarity {
    pub fn of(tokens: &[Token]) -> Self {
        let (mut denied, mut affirmed, mut negates_a_clause) = (Vec::new(), Vec::new(), false);
        for clause in clauses(tokens) {
            for (token, stance) in clause.iter().zip(stances(clause)) {
                negates_a_clause |= stance == Stance::Unclear;
                match (stance, negated_adjective(token)) {
                    (Stance::Denied, Some(root)) => affirmed.push(root),
                    (_, Some(root)) => denied.push(root),
                    (Stance::Denied, None) => denied.extend(token.term),
                    (Stance::Affirmed, None) => affirmed.extend(token.term),
                    (Stance::Unclear, None) => {}
                }
            }
        }
        let denied: Stems = denied.into_iter().collect();
        let affirmed = Stems::from_iter(affirmed).without(&denied);
        let setbacks = tokens.iter().filter(|token| token.opens(&SETBACKS).is_some());
        let setbacks = setbacks.map(|token| root(token.text)).collect();
        Self { denied, affirmed, setbacks, negates_a_clause }
    }

    /// "Payment failed" does not affirm a payment, unless the other text says "failed" as well.
    fn affirms(&self, term: StemId, against: &Self) -> bool {
        self.affirmed.has(term) && self.setbacks.is_within(&against.setbacks)
    }

    fn is_negative(&self) -> bool {
        self.negates_a_clause || !self.setbacks.is_empty()
    }

    pub fn negates(&self) -> bool {
        !self.denied.is_empty()
    }
}

/// The root of "unopened", "nonrefundable" or "invalid". "Unlock" is an action of its own, not a denial.
fn negated_adjective(token: &Token) -> Option<StemId> {
    let word = token.text;
    let stem = if token.kind != Kind::Word || word.starts_with("under") || word.starts_with("unit") {
        return None;
    } else if NEGATIVE_ADJECTIVES.has(word) {
        &word[2..]
    } else if word.ends_with("ed") || word.ends_with("ble") {
        word.strip_prefix("un").or(word.strip_prefix("non")).filter(|&root| root != "able")?
    } else {
        return None;
    };
    Some(root(stem))
}

fn stances(clause: &[Token]) -> Vec<Stance> {
    let mut stances = vec![Stance::Affirmed; clause.len()];
    // Right to left, so that in 不能无理由退货 the outer negation passes over what the inner one took.
    for at in (0..clause.len()).rev() {
        let Some((reach, length)) = negator(clause, at) else { continue };
        let start = at + length;
        let end = (start..clause.len()).find(|&i| ends_scope(&clause[i])).unwrap_or(clause.len());
        let free = |&i: &usize| {
            clause[i].term.is_some() && stances[i] != Stance::Denied && negator(clause, i).is_none()
        };
        let (following, preceding) = ((start..end).find(free), (0..at).rev().find(free));
        if following.is_some_and(|i| is_hedge(clause, i)) {
            continue;
        }
        // Most Chinese words have two characters.
        let with_neighbour = |head: usize, neighbour: usize| {
            let both_han =
                [head, neighbour].iter().all(|&i| clause.get(i).is_some_and(|t| t.kind == Kind::Han));
            [Some(head), Some(neighbour).filter(|i| both_han && free(i))]
        };
        let heads = match (reach, following, preceding) {
            (Reach::Verb, _, Some(head)) | (Reach::Clause, None, Some(head)) => {
                with_neighbour(head, head.wrapping_sub(1))
            }
            (_, Some(head), _) => with_neighbour(head, head + 1),
            _ => continue,
        };
        if reach != Reach::Word {
            let begin = (0..at).rfind(|&i| ends_scope(&clause[i])).unwrap_or(0);
            for stance in stances[begin..end].iter_mut().filter(|stance| **stance == Stance::Affirmed) {
                *stance = Stance::Unclear;
            }
        }
        for head in heads.into_iter().flatten() {
            stances[head] = Stance::Denied;
        }
    }
    stances
}

fn ends_scope(token: &Token) -> bool {
    // Chinese is often typed with spaces for commas.
    let after_a_pause = token.kind == Kind::Han
        && !token.is_glued()
        && !token.before.trim_end().ends_with(|c: char| c.is_ascii());
    after_a_pause || token.opens(&SCOPE_ENDS).is_some()
}

fn is_hedge(clause: &[Token], at: usize) -> bool {
    let asks = || clause[at + 1..].iter().take(2).any(|token| QUESTION_WORDS.has(token.text));
    clause[at].opens(&HEDGES).is_some() && (clause[at].kind == Kind::Han || asks())
}

/// The reach of the negator at `at`, and its length in tokens.
fn negator(clause: &[Token], at: usize) -> Option<(Reach, usize)> {
    let token = &clause[at];
    let (previous, next) = (text_at(clause, at.wrapping_sub(1)), text_at(clause, at + 1));
    let reach = match token.text {
        "not" if previous == "or" || matches!(next, "only" | "just") => return None,
        "no" if next == "longer" => Reach::Clause,
        "no" if clause.get(at + 1).is_none_or(|next| next.kind == Kind::Digits) => return None,
        "no" | "non" | "without" | "except" | "excluding" => Reach::Word,
        "不" | "没" | "无" | "未" | "非" | "别" | "勿" => return chinese_negator(clause, at),
        word if token.kind == Kind::Word && ENGLISH_NEGATORS.has(word) => Reach::Clause,
        _ => return None,
    };
    Some((reach, 1))
}

fn chinese_negator(clause: &[Token], at: usize) -> Option<(Reach, usize)> {
    let token = &clause[at];
    let near = |offset: isize| text_at(clause, at.wrapping_add_signed(offset));
    // 能不能, 可以不可以 and "发货了没" ask both ways at once.
    let repeats = near(-1) == near(1) || (near(-2), near(-1)) == (near(1), near(2));
    let rest = &clause[at + 1..];
    let closes = rest.iter().all(|token| token.kind == Kind::Mark || "有啊呀呢哦".contains(token.text));
    let asks =
        matches!(token.text, "不" | "没") && (repeats || closes && !matches!(near(-1), "还" | "都" | "也"));
    let in_a_word = (at.saturating_sub(2)..=at)
        .any(|i| clause[i].opens(&FALSE_NEGATORS).is_some_and(|length| i + length > at));
    if asks || in_a_word {
        return None;
    }
    let follows_content = at > 0 && token.is_glued() && clause[at - 1].term.is_some();
    match (token.text, near(1)) {
        // 别 forbids only at the head of a phrase. Elsewhere it is part of 区别, 识别, 别人 and many more.
        ("别", "的" | "人" | "处") => None,
        ("别", _) if follows_content && !matches!(near(-1), "万" | "先") || near(-1) == "个" => None,
        ("无" | "没", "法") | ("不" | "无", "用" | "需") if rest.len() > 1 => Some((Reach::Clause, 2)),
        ("没", "办") if near(2) == "法" => Some((Reach::Clause, 3)),
        ("不", next) if follows_content && COMPLEMENTS.has(next) && near(2) != "功" => {
            Some((Reach::Verb, 2))
        }
        ("无" | "非", _) => Some((Reach::Word, 1)),
        _ => Some((Reach::Clause, 1)),
    }
}

type Form<'a> = Reading<'a, Polarity>;

pub(super) fn conflicts(question: &Form, phrasings: &[Form]) -> bool {
    let asked = question.feature;
    let count =
        |holds: &dyn Fn(&Polarity) -> bool| phrasings.iter().filter(|form| holds(form.feature)).count();
    let nearest = |takes_side: &dyn Fn(&Form) -> bool| {
        let sided = phrasings.iter().filter(|form| takes_side(form));
        sided.map(|form| form.terms.likeness(question.terms)).reduce(f32::max)
    };
    let denials = asked.denied.iter().filter_map(|term| {
        let opposed = nearest(&|form| form.feature.affirms(term, asked))?;
        let agreeing = nearest(&|form| {
            form.feature.denied.has(term) || form.terms.has(term) && !form.feature.affirms(term, asked)
        });
        let complains = count(&Polarity::is_negative) * 4 > phrasings.len();
        Some(weigh(opposed, agreeing, if complains { SAME_POINT } else { SAME_TOPIC }))
    });
    let affirmations = asked.affirmed.iter().filter_map(|term| {
        let denies = |polarity: &Polarity| polarity.denied.has(term) && asked.affirms(term, polarity);
        let opposed = nearest(&|form| denies(form.feature))?;
        let agreeing = nearest(&|form| form.feature.affirmed.has(term));
        let typical = count(&denies) * 3 > phrasings.len();
        Some(weigh(opposed, agreeing, if typical { SAME_TOPIC } else { SAME_SENTENCE }))
    });
    denials.chain(affirmations).any(|conflicts| conflicts) || is_negated_sentence(question, phrasings)
}

/// Decides on one word, from the likeness of the nearest phrasing on either side.
fn weigh(opposed: f32, agreeing: Option<f32>, enough: f32) -> bool {
    opposed >= agreeing.map_or(enough, |agreeing| SAME_SENTENCE.max(agreeing + CLEARLY_NEARER))
}

/// Covers a denied word that the other side never uses: "Which seats are not open to booking?"
fn is_negated_sentence(question: &Form, phrasings: &[Form]) -> bool {
    let plain = |form: &Form| !form.feature.negates() && !form.feature.is_negative();
    let negates = |negated: &Form, plain: &Form| {
        negated.feature.negates()
            && negated.terms.without(&negated.feature.denied).likeness(plain.terms) >= SAME_SENTENCE
    };
    if question.feature.negates() && phrasings.iter().all(plain) {
        phrasings.iter().any(|form| negates(question, form))
    } else if plain(question) && !phrasings.iter().any(plain) {
        phrasings.iter().any(|form| negates(form, question))
    } else {
        false
    }
}
