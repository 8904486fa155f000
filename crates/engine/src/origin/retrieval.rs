//! Finds the FAQs and passages nearest to a question.

use std::sync::Arc;

use askonce_core::{
    answer::{Source, Suggestion},
    digest::Digester,
    small_talk::is_small_talk,
    text::Wording,
};
use askonce_store::{Passage, Space};

use super::fallback::is_chinese;
use crate::{Engine, Result, pipeline::Query, resident::ResidentFaq};

const FAQS: usize = 4;
const PASSAGES: usize = 6;
const SUGGESTIONS_OF_EACH: usize = 3;
const MIN_RELEVANCE: f32 = 0.25;
/// Two unrelated questions are this much nearer than a question and an unrelated passage.
const QUESTIONS_RESEMBLE: f32 = 0.1;

/// Nearest first.
pub(crate) struct Retrieved {
    pub faqs: Vec<Arc<ResidentFaq>>,
    pub passages: Vec<Passage>,
    /// The cosine of the nearest, on the scale of passages.
    nearest: f32,
}

impl Engine {
    /// Only operators' own phrasings are searched, so that what is retrieved changes only with an edit.
    pub(super) async fn retrieve(&self, query: &Query) -> Result<Retrieved> {
        let vector = self.embed_question(&query.payer, &query.question).await?.vector;
        let space = Space::of_passages(query.kb.id, self.embeddings.id());
        let searches = async {
            let passages = async {
                if query.kb.rules.has_documents {
                    self.db.nearest_passages(space, &vector, PASSAGES).await
                } else {
                    Ok(vec![])
                }
            };
            tokio::try_join!(
                self.nearest_curated(query, &vector),
                passages,
                self.db.bars(query.question.key()),
            )
        };
        let (phrasings, passages, barred) = self.with_database(self.cache.tier_deadline, searches).await?;

        let mut faqs: Vec<Arc<ResidentFaq>> = vec![];
        for faq in phrasings.iter().filter_map(|near| query.kb.faqs.get(near.item.intent)) {
            let is_new = faqs.iter().all(|earlier| earlier.intent != faq.intent);
            if is_new
                && faqs.len() < FAQS
                && faq.holds_for(&query.attributes)
                && !faq.exact_only
                && !barred.contains(&faq.intent)
            {
                faqs.push(Arc::clone(faq));
            }
        }
        let cosines = phrasings.iter().map(|near| near.cosine - QUESTIONS_RESEMBLE);
        let nearest = cosines.chain(passages.iter().map(|near| near.cosine)).fold(-1.0, f32::max);
        Ok(Retrieved { faqs, nearest, passages: passages.into_iter().map(|near| near.item).collect() })
    }
}

impl Retrieved {
    /// The operator's own words that a model is shown.
    pub fn texts<'a>(&'a self, query: &'a Query) -> Vec<&'a str> {
        let faqs = self.faqs.iter().flat_map(|faq| [faq.question.as_str(), &faq.answer.text]);
        faqs.chain(self.passages.iter().map(|it| it.text.as_str()))
            .chain(query.kb.settings.instructions.as_deref())
            .collect()
    }

    /// Whether nothing here or in the request's facts is near the question or has one of its words. A knowledge
    /// base with no content at all runs on its instructions, and is never taken to be so.
    pub fn is_irrelevant(&self, query: &Query) -> bool {
        let has_content = !self.faqs.is_empty() || !self.passages.is_empty();
        if !has_content || self.nearest >= query.kb.settings.min_relevance.unwrap_or(MIN_RELEVANCE) {
            return false;
        }
        let (asked, facts) =
            (Wording::of(query.question.text()), serde_json::json!(query.attributes).to_string());
        let shares_a_word = |text: &str| {
            Wording::of(text).content_words().any(|word| asked.content_words().any(|it| it == word))
        };
        !is_small_talk(query.question.text())
            && !self.texts(query).into_iter().chain([facts.as_str()]).any(shares_a_word)
    }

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

    /// Those in the question's language come first.
    pub fn suggestions(&self, query: &Query) -> Vec<Suggestion> {
        let is_foreign = |text: &str| is_chinese(text) != is_chinese(query.question.text());
        let (mut faqs, mut passages) = (Vec::from_iter(&self.faqs), Vec::from_iter(&self.passages));
        faqs.sort_by_key(|faq| is_foreign(&faq.question));
        passages.sort_by_key(|passage| is_foreign(&passage.text));
        let faqs = faqs.into_iter().take(SUGGESTIONS_OF_EACH).map(|faq| Suggestion::Faq {
            id: faq.id.clone(),
            question: faq.question.clone(),
            answer: faq.answer.text.clone(),
        });
        let passages = passages.into_iter().take(SUGGESTIONS_OF_EACH).map(|passage| Suggestion::Document {
            id: passage.document.clone(),
            title: passage.title.clone(),
            passage: passage.text.clone(),
        });
        faqs.chain(passages).collect()
    }
}
