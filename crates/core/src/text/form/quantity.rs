//! Whether the quantities that a question names are an intent's.

use super::{
    token::Reading,
    unit::{Dimension, Unit},
};
use crate::text::term::StemId;

/// Two sets of numbers may both fall on one side of a limit. This many show that there is none.
const VARIED: usize = 3;
/// This many phrasings that all name a quantity show that the intent is about it.
const CONSTANT: usize = 3;
const WELL_KNOWN: usize = 8;
/// From this likeness on, a question is a known sentence with a number put in.
const SAME_SENTENCE: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    Lower,
    Upper,
}

#[derive(Clone, Debug)]
pub(super) struct Quantity {
    pub value: f64,
    pub unit: Unit,
    pub bound: Option<Bound>,
    /// "a week", "first" and 一件 are often a manner of speaking, and count only against another value.
    pub definite: bool,
    /// The word after it, which tells "2 adults, 1 child" from "1 adult, 2 children".
    pub counted: Option<StemId>,
}

impl Quantity {
    fn rivals(&self, other: &Self) -> bool {
        self.unit.dimension.rivals(other.unit.dimension)
    }

    fn equals(&self, other: &Self) -> bool {
        use Dimension::{Afternoon, Bare, Clock, Count, Grams, Megabytes, Model, Morning, Rank};
        let close = |one: f64, other: f64| (one - other).abs() <= one.abs() * f64::EPSILON * 2.0;
        match (self.unit.dimension, other.unit.dimension) {
            (ours, theirs) if ours == theirs => {
                close(self.value * self.unit.size, other.value * other.unit.size)
            }
            (Model(_), _) | (_, Model(_)) => false,
            (Bare, _) | (_, Bare) | (Count, Rank) | (Rank, Count) => close(self.value, other.value),
            (Clock, Morning | Afternoon) | (Morning | Afternoon, Clock) => close(self.value, other.value),
            // "256g" is as often gigabytes as grams.
            (Grams, Megabytes) => close(self.value * self.unit.size * 1e3, other.value * other.unit.size),
            (Megabytes, Grams) => other.equals(self),
            _ => false,
        }
    }

    fn is_among(&self, quantities: &[Self]) -> bool {
        quantities.iter().any(|other| self.equals(other))
    }
}

/// Whether the phrasings disagree among themselves on the `relevant` quantities.
fn varies(phrasings: &[Form], relevant: impl Fn(&Quantity) -> bool) -> bool {
    // A phrasing that only leaves a number out says nothing new, so count the sets that no other contains.
    let mut sets: Vec<Vec<Quantity>> = Vec::new();
    let mut naming = 0;
    for form in phrasings {
        let set: Vec<Quantity> =
            form.feature.iter().filter(|&quantity| relevant(quantity)).cloned().collect();
        let within =
            |part: &[Quantity], whole: &[Quantity]| part.iter().all(|quantity| quantity.is_among(whole));
        naming += usize::from(!set.is_empty());
        if !set.is_empty() && !sets.iter().any(|known| within(&set, known)) {
            sets.retain(|known| !within(known, &set));
            sets.push(set);
        }
        if sets.len() >= VARIED {
            return true;
        }
    }
    // Numbers that most phrasings do without are incidental sooner.
    sets.len() > 1 && naming * 3 <= phrasings.len()
}

type Form<'a> = Reading<'a, Vec<Quantity>>;

pub(super) fn conflicts(question: &Form, phrasings: &[Form]) -> bool {
    let asked = question.feature;
    let constant = |quantity: &&Quantity| {
        quantity.definite && phrasings.iter().all(|form| quantity.is_among(form.feature))
    };
    let omits = phrasings[0].feature.iter().filter(constant).any(|quantity| !quantity.is_among(asked));
    omits && phrasings.len() >= CONSTANT
        || asked.iter().any(|quantity| is_another_value(quantity, question, phrasings))
        || is_reordered(asked, phrasings)
}

fn is_another_value(quantity: &Quantity, question: &Form, phrasings: &[Form]) -> bool {
    let known = || phrasings.iter().flat_map(|form| form.feature);
    let equal = || known().filter(|other| quantity.equals(other));
    // A phrasing that leaves the unit out does not vouch for one that the others contradict.
    let is_bare = |other: &Quantity| other.unit.dimension == Dimension::Bare;
    let contradicted = !is_bare(quantity)
        && equal().all(is_bare)
        && known().any(|other| !is_bare(other) && quantity.rivals(other) && other.value == quantity.value);
    if equal().next().is_some() && !contradicted {
        let bounds = || equal().filter_map(|other| other.bound);
        return quantity
            .bound
            .is_some_and(|bound| bounds().next().is_some() && bounds().all(|other| other != bound));
    }
    let displaces = |other: &Quantity| {
        let comparable = quantity.definite
            || quantity.unit.dimension != Dimension::Bare
            || other.unit.dimension == Dimension::Bare;
        comparable && quantity.rivals(other) && !other.is_among(question.feature)
    };
    let displaced = phrasings.iter().filter(|form| form.feature.iter().any(displaces)).count();
    let free = match displaced {
        0 => !quantity.definite || varies(phrasings, |_| true),
        _ => varies(phrasings, |other| quantity.rivals(other)),
    };
    // Where a well-known intent seldom names such a number, one in a sentence of its own is part of a story.
    let in_passing = phrasings.len() >= WELL_KNOWN
        && displaced * 4 <= phrasings.len()
        && phrasings.iter().all(|form| form.terms.likeness(question.terms) < SAME_SENTENCE);
    !free && !in_passing
}

/// 满100减20 and 满20减100 hold the same numbers.
fn is_reordered(asked: &[Quantity], phrasings: &[Form]) -> bool {
    let same_numbers = |known: &&Vec<Quantity>| {
        known.len() == asked.len()
            && asked.iter().all(|one| one.is_among(known))
            && known.iter().all(|one| one.is_among(asked))
    };
    let same_places = |known: &Vec<Quantity>| {
        asked.iter().zip(known).all(|(ours, theirs)| ours.equals(theirs) || !ours.rivals(theirs))
            || asked
                .iter()
                .all(|ours| known.iter().any(|theirs| ours.equals(theirs) && ours.counted == theirs.counted))
    };
    let mut comparable = phrasings.iter().map(|form| form.feature).filter(same_numbers).peekable();
    comparable.peek().is_some() && !comparable.any(same_places)
}
