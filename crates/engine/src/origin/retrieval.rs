//! Finds the FAQs and passages nearest to a question.

use std::sync::Arc;

use askonce_core::{
    answer::{Source, Suggestion},
    digest::Digester,
};
use askonce_store::{Passage, Space, StoreError};
use tokio::time::timeout;

use crate::{Engine, Result, pipeline::Query, resident::ResidentFaq};

const FAQS: usize = 4;
const PASSAGES: usize = 6;
const SUGGESTIONS_OF_EACH: usize = 3;

/// Nearest first.
pub(super) struct Retrieved {
    pub faqs: Vec<Arc<ResidentFaq>>,
    pub passages: Vec<Passage>,
}

impl Engine {
    /// Only operators' own phrasings are searched, so that what is retrieved changes only with an edit.
    pub(super) async fn retrieve(&self, query: &Query) -> Result<Retrieved> {
        let vector = self.embed_question(&query.payer(), &query.question).await?.vector;
        let space = Space::of_passages(query.kb.id, self.embeddings.id());
        let searches = async {
            tokio::try_join!(
                self.nearest_curated(query, &vector),
                self.db.nearest_passages(space, &vector, PASSAGES),
                self.db.bars(query.question.key()),
            )
        };
        let (phrasings, passages, barred) =
            timeout(self.cache.tier_deadline, searches).await.map_err(StoreError::from)??;

        let mut faqs: Vec<Arc<ResidentFaq>> = vec![];
        for faq in phrasings.iter().filter_map(|near| query.kb.faqs.get(near.item.intent)) {
            let is_new = faqs.iter().all(|earlier| earlier.intent != faq.intent);
            if is_new && faqs.len() < FAQS && !faq.exact_only && !barred.contains(&faq.intent) {
                faqs.push(Arc::clone(faq));
            }
        }
        Ok(Retrieved { faqs, passages: passages.into_iter().map(|near| near.item).collect() })
    }
}

impl Retrieved {
    /// Their order does not count.
    pub fn digest_into(&self, digester: &mut Digester) {
        let faqs = self.faqs.iter().map(|faq| ["faq", faq.id.as_str(), &faq.question, &faq.answer.text]);
        let passages = self.passages.iter().map(|it| ["passage", it.document.as_str(), &it.title, &it.text]);
        let mut items: Vec<[&str; 4]> = faqs.chain(passages).collect();
        items.sort_unstable();
        items.into_iter().flatten().fold(digester, Digester::part);
    }

    /// The prompt numbers the FAQs from 1, and the passages on from there.
    pub fn faq(&self, number: usize) -> Option<&Arc<ResidentFaq>> {
        self.faqs.get(number.checked_sub(1)?)
    }

    /// What the model cited, or if it cited nothing that exists, the documents that it was shown.
    pub fn sources(&self, cited: &[usize]) -> Vec<Source> {
        let faqs =
            self.faqs.iter().map(|faq| Source::Faq { id: faq.id.clone(), question: faq.question.clone() });
        let passages = self
            .passages
            .iter()
            .map(|it| Source::Document { id: it.document.clone(), title: it.title.clone() });
        let all: Vec<Source> = faqs.chain(passages).collect();
        let mut chosen: Vec<&Source> =
            cited.iter().filter_map(|number| all.get(number.checked_sub(1)?)).collect();
        if chosen.is_empty() {
            chosen = all[self.faqs.len()..].iter().collect();
        }
        let is_first = |(index, source): &(usize, &&Source)| !chosen[..*index].contains(source);
        chosen.iter().enumerate().filter(is_first).map(|(_, source)| (*source).clone()).collect()
    }

    pub fn suggestions(&self) -> Vec<Suggestion> {
        let faqs = self.faqs.iter().take(SUGGESTIONS_OF_EACH).map(|faq| Suggestion::Faq {
            id: faq.id.clone(),
            question: faq.question.clone(),
            answer: faq.answer.text.clone(),
        });
        let passages = self.passages.iter().take(SUGGESTIONS_OF_EACH).map(|passage| Suggestion::Document {
            id: passage.document.clone(),
            title: passage.title.clone(),
            passage: passage.text.clone(),
        });
        faqs.chain(passages).collect()
    }
}
