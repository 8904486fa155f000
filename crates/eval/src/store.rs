//! One scope's intents and phrasings, in memory.

use std::{collections::HashMap, sync::Arc};

use askonce_core::{
    ids::IntentId,
    matching::{
        IntentProfile, Neighbour, Provenance, Share,
        learning::{self, Candidate, MAX_PHRASINGS, StoredPhrasing},
    },
    normalise::normalise,
    text::Wording,
    vector::Vector,
};

use crate::{Label, Question};

pub(crate) struct Phrasing<'a> {
    pub question: &'a Question,
    pub wording: Arc<Wording>,
    pub intent: IntentId,
    is_curated: bool,
    is_evicted: bool,
}

impl Phrasing<'_> {
    pub fn as_neighbour(&self) -> Neighbour {
        Neighbour { intent: self.intent, wording: self.wording.clone(), vector: self.question.vector.clone() }
    }
}

struct Intent {
    /// The label of its answer.
    label: Label,
    /// `None` for an FAQ.
    canonical: Option<usize>,
    phrasings: Vec<usize>,
    merged_into: Option<IntentId>,
    profile: Option<Arc<IntentProfile>>,
}

#[derive(Default)]
pub(crate) struct Store<'a> {
    phrasings: Vec<Phrasing<'a>>,
    intents: Vec<Intent>,
    literals: HashMap<String, usize>,
}

impl<'a> Store<'a> {
    pub fn of_faqs(faqs: &'a [Question]) -> Self {
        let mut store = Self::default();
        let mut intents = HashMap::new();
        for (question, label) in faqs.iter().filter_map(|faq| Some((faq, faq.label.as_ref()?))) {
            // As in an import, a question that stands twice keeps its first answer.
            if store.literal(&question.text).is_some() {
                continue;
            }
            let intent = *intents.entry(label).or_insert_with(|| store.add_intent(label, None));
            store.add_phrasing(intent, question, Arc::new(Wording::of(&question.text)), true);
        }
        store
    }

    /// Stores a fresh answer as an intent of its own.
    pub fn found(&mut self, question: &'a Question, wording: Arc<Wording>, label: &Label) -> IntentId {
        let intent = self.add_intent(label, Some(self.phrasings.len()));
        self.add_phrasing(intent, question, wording, false);
        intent
    }

    /// Moves the phrasings of `from` to `into`. `takes_over`: its question and answer become the canonical ones.
    pub fn merge(&mut self, from: IntentId, into: IntentId, takes_over: bool) {
        let source = self.intent_mut(from);
        source.merged_into = Some(into);
        let (moved, answer) =
            (std::mem::take(&mut source.phrasings), (source.canonical, source.label.clone()));
        for &index in &moved {
            self.phrasings[index].intent = into;
        }
        let target = self.intent_mut(into);
        target.phrasings.extend(moved);
        if takes_over {
            (target.canonical, target.label) = answer;
        }
        self.trim(into);
    }

    pub fn phrasings(&self) -> &[Phrasing<'a>] {
        &self.phrasings
    }

    pub fn intent_count(&self) -> usize {
        self.intents.iter().filter(|intent| intent.merged_into.is_none()).count()
    }

    /// The stored phrasing that the exact tier would find.
    pub fn literal(&self, text: &str) -> Option<&Phrasing<'a>> {
        self.literals
            .get(normalise(text).as_str())
            .map(|&index| &self.phrasings[index])
            .filter(|it| !it.is_evicted)
    }

    /// Nearest first, each with its cosine.
    pub fn nearest(&self, vector: &Vector, count: usize) -> Vec<(f32, &Phrasing<'a>)> {
        let kept = self.phrasings.iter().filter(|phrasing| !phrasing.is_evicted);
        let mut scored: Vec<_> =
            kept.map(|phrasing| (vector.cosine(&phrasing.question.vector), phrasing)).collect();
        if scored.len() > count {
            scored.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
            scored.truncate(count);
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored
    }

    pub fn label(&self, intent: IntentId) -> &Label {
        &self.intent(intent).label
    }

    /// `None` for an FAQ.
    pub fn canonical(&self, intent: IntentId) -> Option<Arc<Wording>> {
        self.intent(intent).canonical.map(|index| self.phrasings[index].wording.clone())
    }

    /// A vote's leader as it is stored now, after any merges.
    pub fn candidate(&self, mut share: Share) -> Candidate {
        while let Some(into) = self.intent(share.intent).merged_into {
            share.intent = into;
        }
        let intent = self.intent(share.intent);
        Candidate { share, is_faq: intent.canonical.is_none(), phrasings: intent.phrasings.len() }
    }

    pub fn profile(&mut self, id: IntentId) -> Arc<IntentProfile> {
        let (intent, phrasings) = (&mut self.intents[id.0 as usize], &self.phrasings);
        let wording = |&index: &usize| phrasings[index].wording.clone();
        let build = || {
            let canonical = intent.canonical.as_ref().map(wording);
            let provenance =
                canonical.map_or(Provenance::Faq, |canonical| Provenance::Generated { canonical });
            Arc::new(IntentProfile::of(provenance, intent.phrasings.iter().map(wording)))
        };
        intent.profile.get_or_insert_with(build).clone()
    }

    fn trim(&mut self, id: IntentId) {
        while self.intent(id).phrasings.len() > MAX_PHRASINGS {
            let intent = self.intent(id);
            let stored = intent.phrasings.iter().map(|&index| StoredPhrasing {
                vector: &self.phrasings[index].question.vector,
                is_protected: self.phrasings[index].is_curated || intent.canonical == Some(index),
            });
            let Some(position) = learning::least_useful_phrasing(&stored.collect::<Vec<_>>()) else { break };
            let evicted = self.intent_mut(id).phrasings.remove(position);
            self.phrasings[evicted].is_evicted = true;
        }
    }

    fn add_intent(&mut self, label: &Label, canonical: Option<usize>) -> IntentId {
        let label = label.clone();
        self.intents.push(Intent {
            label,
            canonical,
            phrasings: Vec::new(),
            merged_into: None,
            profile: None,
        });
        IntentId(self.intents.len() as i64 - 1)
    }

    fn add_phrasing(
        &mut self,
        intent: IntentId,
        question: &'a Question,
        wording: Arc<Wording>,
        is_curated: bool,
    ) {
        let index = self.phrasings.len();
        self.phrasings.push(Phrasing { question, wording, intent, is_curated, is_evicted: false });
        self.literals.insert(normalise(&question.text).as_str().to_owned(), index);
        self.intent_mut(intent).phrasings.push(index);
    }

    fn intent(&self, id: IntentId) -> &Intent {
        &self.intents[id.0 as usize]
    }

    /// Drops the profile, which the change is about to outdate.
    fn intent_mut(&mut self, id: IntentId) -> &mut Intent {
        let intent = &mut self.intents[id.0 as usize];
        intent.profile = None;
        intent
    }
}
