//! Refreshes an answer that is past its logical expiry, in the background and once for the fleet.

use std::{collections::HashSet, sync::Arc, time::Duration};

use askonce_core::{
    answer::Answer, cache_control::CacheControl, ids::KbId, outcome::Purpose, question::Question,
    scope::ExactKey,
};
use askonce_store::{Intent, now};
use moka::sync::Cache;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};

use super::{Freshness, Query};
use crate::{Engine, Result, copies::AnswerCopy, origin::Outlet};

/// One question's copy is looked into at most this often.
const LOOKS_APART: Duration = Duration::from_millis(250);
const AT_ONCE: usize = 32;
/// How long one instance has a paid refresh to itself, and so how soon a failed one is tried again.
const CLAIM: Duration = Duration::from_secs(90);
/// From this cosine on, two answers with the same numbers are taken to say the same. It only steers the interval.
const SAME_ANSWER: f32 = 0.92;

pub(crate) struct Refreshes {
    looked: Cache<ExactKey, ()>,
    room: Arc<Semaphore>,
    /// Those that wait for a warm-up, and how many are being warmed.
    pub(super) cold: Mutex<(HashSet<KbId>, usize)>,
    pub(super) warm_up_wanted: Notify,
}

impl Refreshes {
    pub fn new() -> Self {
        Self {
            looked: Cache::builder().max_capacity(10_000).time_to_live(LOOKS_APART).build(),
            room: Arc::new(Semaphore::new(AT_ONCE)),
            cold: Mutex::default(),
            warm_up_wanted: Notify::new(),
        }
    }
}

impl Engine {
    pub(super) fn refresh_later(&self, query: &Query, copy: &AnswerCopy) {
        let Refreshes { looked, room, .. } = &self.refreshes;
        if query.control.no_store || query.purpose != Purpose::Answer || looked.contains_key(&query.key()) {
            return;
        }
        let Ok(room) = Arc::clone(room).try_acquire_owned() else { return };
        if self.protection.database.check().is_err() || !looked.entry(query.key()).or_insert(()).is_fresh() {
            return;
        }
        let (engine, copy) = (self.clone(), copy.clone());
        let query = Query { control: CacheControl::default(), stream: false, spare: None, ..query.clone() };
        self.fills.spawn(async move {
            if let Err(error) = engine.refresh(query, copy).await {
                tracing::warn!(%error, "a refresh failed, and the old answer stays");
            }
            drop(room);
        });
    }

    async fn refresh(&self, mut query: Query, copy: AnswerCopy) -> Result<()> {
        for is_first_look in [true, false] {
            self.bring_up_to_date(&mut query)?;
            let (began, stored) = (now(), self.db.intent(query.kb.id, copy.intent).await?);
            let Some(intent) = stored.filter(|it| self.plain_freshness(&query, it) == Some(Freshness::Fresh))
            else {
                return Ok(());
            };
            if self.due(&query, &intent) > now() {
                // A purge of this question since the hit must not be undone by a newer copy.
                if query.accepts(&copy) {
                    let renewed =
                        AnswerCopy { by_meaning: copy.by_meaning, ..self.copy_of(&query, &intent, began) };
                    self.copies.keep(query.key(), &Arc::new(renewed)).await;
                }
                return Ok(());
            }
            if !is_first_look || !self.renew(&query, &intent).await? {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether the intent has changed.
    async fn renew(&self, query: &Query, intent: &Intent) -> Result<bool> {
        let is_canonical = intent.question.key() == query.question.key();
        let Some(canonical) = query.asking(&intent.question).or_else(|| is_canonical.then(|| query.clone()))
        else {
            return Ok(false);
        };
        let (schedule, age) = (self.schedule(&query.kb, &intent.question), now().since(intent.made.at));
        // A model that would be given the same again need not be asked.
        if query.origin.reads_faqs(&query.kb) && self.grounds(&canonical).await? == intent.made.grounds {
            self.db.renew(intent, now() + schedule.max_stale).await?;
            return Ok(true);
        }
        let hits = self.db.hits_since_made(intent.id).await? + self.ledger.hits.unwritten(intent.id);
        if !schedule.is_worth_paying(hits, age) || !self.db.claim_refresh(intent, now() + CLAIM).await? {
            return Ok(false);
        }
        let produced = self.consult(&canonical, Purpose::Refresh, &mut Outlet::unheard()).await?;
        let Some(made) = self.made(&canonical, &produced, intent.id) else { return Ok(false) };
        let has_changed = !self.says_the_same(query, &intent.answer, &produced.answer).await;
        let doublings = schedule.after_paying(intent.doublings, has_changed, hits, age);
        self.replace(&canonical, &produced, made, intent, doublings).await.map(|()| true)
    }

    async fn says_the_same(&self, query: &Query, old: &Answer, new: &Answer) -> bool {
        let digits = |answer: &Answer| answer.text.chars().filter(|c| c.is_numeric()).collect::<String>();
        if old.text == new.text || digits(old) != digits(new) {
            return old.text == new.text;
        }
        let (Ok(old), Ok(new)) = (Question::new(&old.text), Question::new(&new.text)) else { return false };
        let vectors = self.embed_content(&query.payer, &[old.text(), new.text()]).await;
        vectors.is_ok_and(|vectors| vectors[0].cosine(&vectors[1]) >= SAME_ANSWER)
    }
}
