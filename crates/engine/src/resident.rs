//! What each instance holds in memory of a knowledge base. It changes only through the change log.

use std::{collections::HashMap, sync::Arc};

use askonce_core::{
    answer::Answer,
    fence::{Fence, Stamp},
    ids::{IntentId, KbId},
    knowledge::Settings,
    names::{FaqId, KbName},
    question::QuestionKey,
};
use askonce_store::{Database, Kb, StoreError, StoredFaq};

/// One state of a knowledge base. A request keeps the one that it began with.
pub(crate) struct ResidentKb {
    pub id: KbId,
    pub name: KbName,
    pub settings: Settings,
    pub fence: Fence,
    pub faqs: Arc<ResidentFaqs>,
}

#[derive(Default)]
pub(crate) struct ResidentFaqs {
    by_literal: HashMap<QuestionKey, Arc<ResidentFaq>>,
    by_intent: HashMap<IntentId, Arc<ResidentFaq>>,
}

pub(crate) struct ResidentFaq {
    pub intent: IntentId,
    pub id: FaqId,
    pub question: String,
    pub answer: Arc<Answer>,
    pub exact_only: bool,
}

impl ResidentKb {
    /// Keeps the FAQs of `earlier` if no edit lies between the two.
    pub async fn load(db: &Database, kb: Kb, earlier: Option<&Self>) -> Result<Self, StoreError> {
        let fence = db.fence(&kb).await?;
        let faqs = match earlier.filter(|earlier| earlier.stamp().revision == kb.stamp.revision) {
            Some(earlier) => Arc::clone(&earlier.faqs),
            None => Arc::new(ResidentFaqs::new(db.faqs(kb.id).await?, &db.barred_literals(kb.id).await?)),
        };
        Ok(Self { id: kb.id, name: kb.name, settings: kb.settings, fence, faqs })
    }

    pub fn stamp(&self) -> Stamp {
        self.fence.stamp()
    }
}

impl ResidentFaqs {
    fn new(stored: Vec<StoredFaq>, barred: &[QuestionKey]) -> Self {
        let mut faqs = Self::default();
        for StoredFaq { intent, faq } in stored {
            let resident = Arc::new(ResidentFaq {
                intent,
                id: faq.id.clone().unwrap_or_else(|| intent.into()),
                question: faq
                    .questions
                    .first()
                    .map(|question| question.text().to_owned())
                    .unwrap_or_default(),
                answer: Arc::new(faq.to_answer()),
                exact_only: faq.exact_only,
            });
            faqs.by_literal
                .extend(faq.questions.iter().map(|question| (question.key(), Arc::clone(&resident))));
            faqs.by_intent.insert(intent, resident);
        }
        for question in barred {
            faqs.by_literal.remove(question);
        }
        faqs
    }

    pub fn literal(&self, question: QuestionKey) -> Option<&Arc<ResidentFaq>> {
        self.by_literal.get(&question)
    }

    pub fn get(&self, intent: IntentId) -> Option<&Arc<ResidentFaq>> {
        self.by_intent.get(&intent)
    }

    pub fn len(&self) -> usize {
        self.by_intent.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_intent.is_empty()
    }

    pub fn phrasings(&self) -> usize {
        self.by_literal.len()
    }
}
