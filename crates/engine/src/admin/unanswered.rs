//! The queue of unanswered questions. It is grouped when it is read, and what an FAQ now answers leaves it then.

use std::sync::Arc;

use askonce_core::{ids::IntentId, question::Question, text::Wording, vector::Vector};
use askonce_store::Unanswered;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    handle::{KbHandle, ReadsContent, may},
    page::Page,
};
use crate::{
    access::Caller,
    error::{Error, Result},
    ledger::Time,
    query::Asker,
    request::Metadata,
    snapshots::Snapshot,
};

/// The most asked questions are grouped, up to this many.
const GROUPED: u32 = 2_000;
/// From the first cosine on, two questions are one group. From the second, they are if they share most words.
const ALIKE: (f32, f32) = (0.85, 0.7);
const SHOWN_OF_A_GROUP: usize = 20;
const MATCHED_OF_A_GROUP: usize = 3;

#[derive(Debug, Serialize, JsonSchema)]
pub struct UnansweredGroup {
    /// Of its most asked question.
    pub id: IntentId,
    pub question: Question,
    /// How often any of them was asked.
    pub count: i64,
    /// Most asked first.
    pub questions: Vec<Question>,
    pub last_at: Time,
}

impl<P: ReadsContent> KbHandle<P> {
    /// Most asked first.
    pub async fn unanswered(&self, page: Page) -> Result<Vec<UnansweredGroup>> {
        let (kb, (offset, limit)) = (self.kb()?, (page.offset as usize, page.checked_limit()? as usize));
        let mut open = vec![];
        for group in self.groups(&kb).await? {
            if open.len() == offset + limit {
                break;
            }
            if self.is_answered(&kb, &group).await? {
                self.admin
                    .storage
                    .db
                    .close_unanswered(&group.iter().map(|it| it.id).collect::<Vec<_>>())
                    .await?;
                continue;
            }
            let mut questions: Vec<Question> = vec![];
            for it in &group {
                if questions.len() < SHOWN_OF_A_GROUP
                    && questions.iter().all(|known| known.key() != it.question.key())
                {
                    questions.push(it.question.clone());
                }
            }
            open.push(UnansweredGroup {
                id: group[0].id,
                question: group[0].question.clone(),
                count: group.iter().map(|it| it.asked).sum(),
                last_at: group.iter().map(|it| it.last).max().unwrap_or_default().into(),
                questions,
            });
        }
        Ok(open.into_iter().skip(offset).collect())
    }
}

impl KbHandle<may::EditContent> {
    /// Takes a group out of the queue, until it is asked again.
    pub async fn dismiss_unanswered(&self, id: IntentId) -> Result<()> {
        let groups = self.groups(&*self.kb()?).await?;
        let group =
            groups.iter().find(|group| group.iter().any(|it| it.id == id)).ok_or(Error::NotFound("group"))?;
        Ok(self.admin.storage.db.close_unanswered(&group.iter().map(|it| it.id).collect::<Vec<_>>()).await?)
    }
}

impl<P> KbHandle<P> {
    async fn groups(&self, kb: &Snapshot) -> Result<Vec<Vec<Unanswered>>> {
        self.admin.ledger.flush().await?;
        let mut questions =
            self.admin.storage.db.unanswered(kb.id, self.admin.embeddings.id(), GROUPED).await?;
        let lacking: Vec<&str> =
            questions.iter().filter(|it| it.vector.is_none()).map(|it| it.question.text()).collect();
        let vectors = self.admin.embeddings.of_content(&Caller::gateway().payer(&kb.name), &lacking).await?;
        questions
            .iter_mut()
            .filter(|it| it.vector.is_none())
            .zip(vectors)
            .for_each(|(it, vector)| it.vector = Some(vector));
        tokio::task::spawn_blocking(|| grouped(questions)).await.map_err(|_| Error::Interrupted)
    }

    async fn is_answered(&self, kb: &Arc<Snapshot>, group: &[Unanswered]) -> Result<bool> {
        if group.iter().any(|it| kb.faqs.literal(it.question.key()).is_some()) {
            return Ok(true);
        }
        for Unanswered { question, vector, .. } in group.iter().take(MATCHED_OF_A_GROUP) {
            let metadata = Metadata::new(kb.name.clone(), Caller::gateway());
            let query =
                self.admin.recipes.builder.ask(Arc::clone(kb), metadata, question.clone(), Asker::default());
            if let Some(vector) = vector
                && self
                    .admin
                    .matcher
                    .match_faqs(&query, vector)
                    .await?
                    .is_some_and(|vote| vote.confidence().is_ok())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Each question joins the group whose most asked question is nearest, if that is alike.
fn grouped(questions: Vec<Unanswered>) -> Vec<Vec<Unanswered>> {
    let mut groups: Vec<(Vector, Wording, Vec<Unanswered>)> = vec![];
    for question in questions {
        let Some(vector) = question.vector.clone() else { continue };
        let wording = Wording::of(question.question.text());
        let nearest = groups
            .iter_mut()
            .map(|group| (vector.cosine(&group.0), group))
            .max_by(|left, right| left.0.total_cmp(&right.0));
        let shares_most = |other: &Wording| {
            let shared =
                wording.content_words().filter(|word| other.content_words().any(|it| it == *word)).count();
            2 * shared > wording.content_words().count().max(other.content_words().count())
        };
        match nearest {
            Some((cosine, (_, head, members)))
                if cosine >= ALIKE.0 || (cosine >= ALIKE.1 && shares_most(head)) =>
            {
                members.push(question)
            }
            _ => groups.push((vector, wording, vec![question])),
        }
    }
    let mut groups: Vec<_> = groups.into_iter().map(|(.., members)| members).collect();
    groups.sort_by_key(|members| std::cmp::Reverse(members.iter().map(|it| it.asked).sum::<i64>()));
    groups
}
