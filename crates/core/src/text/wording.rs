//! Everything that matching derives from one question's text.

use std::collections::HashSet;

use super::{
    asking::questions_in,
    chinese, clause,
    form::Form,
    grams::Grams,
    script::is_han,
    short_name::Setting,
    small_talk::gist,
    term::{Role, Stems, Term, hash},
    typos,
};

/// A question, read once. Traditional and simplified Chinese, case and character width fold together.
#[derive(Clone, Debug)]
pub struct Wording {
    /// Distinct, in the order written, without filler.
    terms: Box<[Term]>,
    /// The content words of each question, if it asks more than one.
    questions: Box<[Box<[Term]>]>,
    units: Stems,
    spelling: Grams<32>,
    content: Grams<16>,
    form: Form,
    length: usize,
    clauses: usize,
    is_past: bool,
    fingerprint: u64,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        let folded = gist(text).replace(['’', '‘', '`'], "'");
        let lower = folded.to_lowercase();
        let spaced = lower.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        let is_chinese = lower.matches(is_han).count() > spaced.count();
        let setting = Setting { is_chinese, is_shouted: !folded.contains(char::is_lowercase) };
        let mut spelling = Grams::new();
        let clauses: Vec<Vec<Term>> = clause::clauses(&folded, &[':', '、'])
            .map(|(text, _)| clause::read(text, setting, &mut spelling))
            .collect();
        let is_said = |term: &Term| term.role != Role::Filler;
        let clause_count = clauses.iter().filter(|terms| terms.iter().any(is_said)).count();

        let mut terms: Vec<Term> = clauses.into_iter().flatten().collect();
        if clause_count == 0 {
            // A greeting that stands alone is the whole message.
            terms.iter_mut().for_each(|term| term.role = Role::Content);
        }
        terms.retain(is_said);
        let length = terms.len();
        let mut seen = HashSet::new();
        terms.retain(|term| seen.insert((term.stem.clone(), term.role)));

        let mut content = Grams::new();
        for term in &terms {
            add_grams(term, &mut spelling, &mut content);
        }
        let meaningful = terms.iter().filter(|term| term.role >= Role::Light);
        let units = meaningful.flat_map(Term::units).copied().collect();
        Self {
            terms: terms.into(),
            questions: several_questions(&lower, setting),
            units,
            spelling,
            content,
            form: Form::of(text),
            length,
            clauses: clause_count,
            is_past: is_past(&lower),
            fingerprint: hash(lower.chars()),
        }
    }

    /// The stems of the words that say what is asked, in the order written.
    pub fn content_words(&self) -> impl Iterator<Item = &str> {
        self.content().map(|term| &*term.stem)
    }

    pub(crate) fn content(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| term.role == Role::Content)
    }

    pub(crate) fn light(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| term.role == Role::Light)
    }

    /// The distinct units of the content and light words.
    pub(crate) fn units(&self) -> &Stems {
        &self.units
    }

    /// Whether the word is here, or for Chinese all of its characters, however they were segmented.
    pub(crate) fn says(&self, term: &Term) -> bool {
        term.units().iter().all(|&unit| self.units.has(unit))
    }

    /// Whether `term`, one of this text's, is a character that `other` shows to be a slip for its homophone.
    pub(crate) fn misspells(&self, term: &Term, other: &Self) -> bool {
        let Some(at) = self.terms.iter().position(|own| own == term) else { return false };
        let stem = |at: usize| self.terms.get(at).map_or("", |term| &term.stem);
        let around = [stem(at.wrapping_sub(1)), stem(at), stem(at + 1)];
        term.is_chinese() && other.content().any(|word| chinese::is_slip(around, &word.stem))
    }

    /// With the word of `known` in place of each of its own that is a slip for one. `None` if there is none.
    pub(crate) fn respelled<'a, Known: Iterator<Item = &'a Term>>(
        &self,
        is_word: impl Fn(&Term) -> bool,
        known: impl Fn() -> Known,
    ) -> Option<Self> {
        let mut respelled: Option<Self> = None;
        for typed in self.content().filter(|term| !term.is_chinese() && !is_word(term)) {
            let Some(meant) = known().find(|meant| typos::is_slip(&typed.stem, &meant.stem)) else {
                continue;
            };
            let Self { terms, questions, units, content, .. } = respelled.get_or_insert_with(|| self.clone());
            let all = terms.iter_mut().chain(questions.iter_mut().flatten());
            all.filter(|term| **term == *typed).for_each(|term| term.clone_from(meant));
            *units = units
                .iter()
                .filter(|unit| !typed.units().contains(unit))
                .chain(meant.units().iter().copied())
                .collect();
            *content = Grams::new();
            terms.iter().for_each(|term| add_grams(term, &mut Grams::new(), content));
        }
        respelled
    }

    /// The content words of each of its questions, if it asks more than one.
    pub(crate) fn questions(&self) -> &[Box<[Term]>] {
        &self.questions
    }

    pub(crate) fn form(&self) -> &Form {
        &self.form
    }

    /// In words, without filler.
    pub(crate) fn length(&self) -> usize {
        self.length
    }

    /// Those that are more than filler.
    pub(crate) fn clauses(&self) -> usize {
        self.clauses
    }

    /// Whether something has happened already: "my order is cancelled" does not ask how to cancel it.
    pub(crate) fn is_past(&self) -> bool {
        self.is_past
    }

    /// A hash of the text.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub(crate) fn is_same_text(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }

    /// How alike the two are spelled, up to 1.
    #[inline(always)]
    pub(crate) fn spelling_similarity(&self, other: &Self) -> f32 {
        self.spelling.similarity(&other.spelling)
    }

    /// The same, of the content words alone.
    #[inline(always)]
    pub(crate) fn content_similarity(&self, other: &Self) -> f32 {
        self.content.similarity(&other.content)
    }
}

/// Chinese is spelled by its terms, so that 如何 is 怎么 and politeness counts for nothing. Its content goes
/// by sound, because a typo there is nearly always a homophone.
fn add_grams(term: &Term, spelling: &mut Grams<32>, content: &mut Grams<16>) {
    let is_content = term.role == Role::Content;
    if is_content && !term.is_chinese() {
        content.add_word(&term.stem, 3..=3);
    }
    for character in term.stem.chars().filter(|_| term.is_chinese()) {
        spelling.add([character]);
        if is_content {
            let sound = chinese::sound(character);
            spelling.add(sound.clone());
            content.add(sound);
        }
    }
}

fn several_questions(lower: &str, setting: Setting) -> Box<[Box<[Term]>]> {
    let parts = Vec::from_iter(clause::clauses(lower, &[]).flat_map(|(clause, _)| questions_in(clause)));
    if parts.len() < 2 {
        return Box::default();
    }
    let content = |part| -> Box<[Term]> {
        clause::read(part, setting, &mut Grams::new())
            .into_iter()
            .filter(|term| term.role == Role::Content)
            .collect()
    };
    let questions = Vec::from_iter(parts.into_iter().map(content).filter(|terms| !terms.is_empty()));
    if questions.len() < 2 { Box::default() } else { questions.into() }
}

fn is_past(lower: &str) -> bool {
    let is_participle = |word: &str| word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed");
    lower.split(|c: char| !c.is_ascii_alphabetic()).any(is_participle) || lower.contains(['了', '已'])
}
