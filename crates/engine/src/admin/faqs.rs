//! FAQs, one at a time.

use std::{
    collections::{HashMap, HashSet},
    slice,
};

use askonce_core::{
    fence::Change,
    ids::IntentId,
    knowledge::Faq,
    names::FaqId,
    patch::merged,
    question::{Question, QuestionKey},
    text::gist,
    vector::Vector,
};
use askonce_files::{Format, write_faqs};
use askonce_providers::JsonObject;
use askonce_store::{StoredFaq, random_id};
use serde_json::json;

use super::{
    handle::{KbHandle, ReadsContent, may},
    import_slots::ImportProgress,
};
use crate::{
    error::{Error, Result},
    snapshots::Snapshot,
};

const EMBEDDED_AT_ONCE: usize = 256;

/// Which intent a saved FAQ becomes.
#[derive(Clone, Copy)]
enum Target<'a> {
    /// The one with its id, or a new one.
    Any,
    /// The one with its id, as this patch leaves it once the lock is held.
    Patched(&'a JsonObject),
    New,
    /// A generated one.
    Promoted(IntentId),
}

impl<P: ReadsContent> KbHandle<P> {
    pub async fn faqs(&self) -> Result<Vec<Faq>> {
        Ok(self.admin.storage.db.faqs(self.kb()?.id).await?.into_iter().map(|stored| stored.faq).collect())
    }

    pub async fn faq(&self, id: &FaqId) -> Result<Faq> {
        let stored = self.admin.storage.db.faqs_among(self.kb()?.id, slice::from_ref(id)).await?.pop();
        Ok(stored.ok_or(Error::NotFound("FAQ"))?.faq)
    }

    /// A file that imports back to the same FAQs.
    pub async fn export_faqs(&self, format: Format) -> Result<Vec<u8>> {
        let faqs = self.faqs().await?;
        let written = tokio::task::spawn_blocking(move || write_faqs(&faqs, format));
        written.await.map_err(|_| Error::Interrupted)?.map_err(|fault| Error::invalid("format", fault))
    }
}

impl KbHandle<may::EditContent> {
    pub async fn create_faq(&self, faq: Faq) -> Result<Faq> {
        self.add_faq(&*self.kb()?, faq, None).await
    }

    pub async fn put_faq(&self, id: FaqId, faq: Faq) -> Result<Faq> {
        self.save_faq(&*self.kb()?, with_id(faq, id)?, Target::Any).await
    }

    /// Changes only the fields that `patch` names. Null clears one.
    pub async fn patch_faq(&self, id: FaqId, patch: JsonObject) -> Result<Faq> {
        let faq = with_id(patched(&self.faq(&id).await?, &patch)?, id)?;
        self.save_faq(&*self.kb()?, faq, Target::Patched(&patch)).await
    }

    pub async fn delete_faq(&self, id: &FaqId) -> Result<()> {
        let kb = self.kb()?;
        let mut transaction = self.admin.snapshots.begin(&kb).await?;
        let gone = transaction.faq(id).await?.ok_or(Error::NotFound("FAQ"))?;
        self.check_fresh("FAQ", Some(&gone.faq))?;
        transaction
            .change_faqs(
                slice::from_ref(&gone),
                (&[], &[gone.intent]),
                self.admin.embeddings.id(),
                &HashMap::new(),
            )
            .await?;
        self.commit(transaction, Change::FaqDeleted { id: id.clone() }).await?;
        self.admin.learner.note_edit(&kb);
        Ok(())
    }
}

impl<P> KbHandle<P> {
    pub(super) async fn add_faq(&self, kb: &Snapshot, faq: Faq, promoted: Option<IntentId>) -> Result<Faq> {
        self.save_faq(kb, faq, promoted.map_or(Target::New, Target::Promoted)).await
    }

    async fn save_faq(&self, kb: &Snapshot, faq: Faq, target: Target<'_>) -> Result<Faq> {
        let mut faq = checked(faq)?;
        let vectors = self.embed_new_phrasings(kb, faq.questions.iter()).await?;

        let mut transaction = self.admin.snapshots.begin(kb).await?;
        let stored = match &faq.id {
            Some(id) => transaction.faq(id).await?,
            None => None,
        };
        let earlier = stored.as_ref();
        self.check_fresh("FAQ", earlier.map(|it| &it.faq))?;
        if let Target::Patched(patch) = target {
            let earlier = earlier.ok_or(Error::NotFound("FAQ"))?;
            faq = checked(Faq { id: faq.id, ..patched(&earlier.faq, patch)? })?;
        }
        let intent = match (earlier, target) {
            (Some(earlier), Target::Any | Target::Patched(_)) if earlier.faq == faq => return Ok(faq),
            (Some(earlier), Target::Any | Target::Patched(_)) => earlier.intent,
            (Some(_), _) => return Err(Error::Conflict("an FAQ with this id exists already".into())),
            (None, Target::Promoted(intent)) => {
                let generated = transaction.intent(intent).await?.filter(|intent| intent.faq.is_none());
                generated.ok_or(Error::NotFound("generated intent"))?.id
            }
            (None, _) => IntentId(random_id()),
        };
        let holders =
            transaction.faq_phrasings(Vec::from_iter(faq.questions.iter().map(Question::key))).await?;
        for question in &faq.questions {
            if let Some(&(_, other)) = holders.get(&question.key()).filter(|(_, holder)| *holder != intent)
                && let Some(other) = transaction.intent(other).await?.and_then(|it| it.faq)
            {
                let (text, id) = (question.text(), other.id);
                return Err(Error::Conflict(format!("the question {text:?} belongs to the FAQ `{id}`")));
            }
        }
        let id = faq.id.get_or_insert_with(|| intent.into()).clone();
        let saved = StoredFaq { intent, faq };
        transaction
            .change_faqs(
                stored.as_slice(),
                (slice::from_ref(&saved), &[]),
                self.admin.embeddings.id(),
                &vectors,
            )
            .await?;
        self.commit(transaction, Change::FaqSaved { id }).await?;
        self.admin.learner.note_edit(kb);
        Ok(saved.faq)
    }

    /// Embeds those that no FAQ has yet.
    pub(super) async fn embed_new_phrasings(
        &self,
        kb: &Snapshot,
        questions: impl Iterator<Item = &Question>,
    ) -> Result<HashMap<QuestionKey, Vector>> {
        if self.admin.embeddings.embedder.is_awaited() {
            // They are embedded once it arrives, and until then are served as they are written.
            self.admin.embeddings.reembedding.write().insert(kb.id);
            return Ok(HashMap::new());
        }
        let (keys, texts): (Vec<_>, Vec<_>) = questions
            .filter(|it| kb.faqs.literal(it.key()).is_none())
            .map(|it| (it.key(), gist(it.text())))
            .unzip();
        let (payer, tally) = (self.caller.payer(&kb.name), self.admin.imports.tally(kb.id));
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in texts.chunks(EMBEDDED_AT_ONCE) {
            tally.set(ImportProgress { embedded: vectors.len(), total: texts.len() });
            vectors.extend(
                self.admin
                    .embeddings
                    .of_content(&payer, &Vec::from_iter(batch.iter().map(String::as_str)))
                    .await?,
            );
        }
        Ok(keys.into_iter().zip(vectors).collect())
    }
}

fn with_id(faq: Faq, id: FaqId) -> Result<Faq> {
    if faq.id.as_ref().is_some_and(|own| *own != id) {
        return Err(Error::invalid("id", "the body's `id` differs from the one in the address"));
    }
    Ok(Faq { id: Some(id), ..faq })
}

/// Without the questions that it repeats.
fn checked(mut faq: Faq) -> Result<Faq> {
    let mut keys = HashSet::new();
    faq.questions.retain(|question| keys.insert(question.key()));
    faq.fault().map_or(Ok(faq), |(field, fault)| Err(Error::invalid(field, fault)))
}

fn patched(faq: &Faq, patch: &JsonObject) -> Result<Faq> {
    let fault = |message| Error::Invalid { param: None, message };
    let schema = schemars::schema_for!(Faq).to_value();
    // Field by field, to name the one at fault, and a misspelt one even if it is null.
    for (name, value) in patch {
        if schema["properties"].get(name).is_none() {
            return Err(fault(format!("`{name}` is no field of an FAQ")));
        }
        let alone = merged(json!(faq), &JsonObject::from_iter([(name.clone(), value.clone())]));
        serde_json::from_value::<Faq>(alone.into()).map_err(|cause| fault(format!("`{name}`: {cause}")))?;
    }
    serde_json::from_value(merged(json!(faq), patch).into()).map_err(|cause| fault(cause.to_string()))
}
