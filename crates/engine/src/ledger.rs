//! Gathers provider calls and hits in memory, and writes them to the database off the request path.

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, Instant},
};

use askonce_core::{
    answer::{Answer, AnswerKind},
    ids::{CallId, IntentId},
    money::{Money, Prices, Tokens},
    names::{Actor, KbName},
    outcome::{CallOutcome, Purpose, Tier},
};
use askonce_providers::Failure;
use askonce_store::{Call, HitCount, StoreError, now, random_id};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout};

use crate::{Engine, RequestId, Result};

/// The calls kept while the database is away. Past this, the oldest are lost, and the log says so.
const MOST_UNWRITTEN: usize = 100_000;
const WRITE_ROWS: usize = 1_000;
const COUNTS_EVERY: Duration = Duration::from_secs(2);

/// Whom a call is charged to.
#[derive(Clone, Debug)]
pub(crate) struct Payer {
    pub kb: KbName,
    pub actor: Actor,
    pub request: Option<RequestId>,
}

/// A call that has its id and has not ended yet.
pub(crate) struct Entry {
    call: Call,
    started: Instant,
}

impl Payer {
    pub fn open(&self, purpose: Purpose, model: &str, prices: Option<Prices>) -> Entry {
        let call = Call {
            id: CallId(random_id()),
            at: now(),
            kb: self.kb.clone(),
            actor: self.actor.clone(),
            request: self.request.map(|id| id.to_string()),
            purpose,
            model: model.to_owned(),
            tokens: Tokens::default(),
            prices,
            latency: Duration::ZERO,
            outcome: CallOutcome::Ok,
        };
        Entry { call, started: Instant::now() }
    }
}

impl Entry {
    /// For an answering service, which names its model only when it answers.
    pub fn made_by(&mut self, model: &str, prices: Option<Prices>) {
        self.call.model = model.chars().filter(|c| !c.is_control()).take(200).collect();
        self.call.prices = prices;
    }
}

#[derive(Default)]
struct Hits {
    by_tier: HashMap<(KbName, Actor, Tier), HitCount>,
    by_intent: HashMap<IntentId, i64>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    calls: Mutex<VecDeque<Call>>,
    hits: Mutex<Hits>,
    called: Notify,
    /// Held while writing, so that a report waits for rows that are on their way.
    writing: tokio::sync::Mutex<()>,
}

pub(crate) fn outcome_of(failure: &Failure) -> CallOutcome {
    match failure {
        Failure::Status { .. } | Failure::ErrorBody(_) => CallOutcome::Error,
        Failure::Timeout => CallOutcome::Timeout,
        Failure::Unreachable(_) => CallOutcome::Unreachable,
        Failure::Cut | Failure::Malformed(_) => CallOutcome::Broken,
    }
}

impl Ledger {
    /// Returns what the call cost.
    pub fn close(&self, entry: Entry, tokens: Tokens, outcome: CallOutcome) -> Money {
        let call = Call { tokens, outcome, latency: entry.started.elapsed(), ..entry.call };
        let cost = call.cost().unwrap_or_default();
        let mut calls = self.calls.lock();
        if calls.len() >= MOST_UNWRITTEN {
            tracing::error!(lost = ?calls.pop_front(), "the ledger's queue is full");
        }
        calls.push_back(call);
        self.called.notify_one();
        cost
    }

    /// As [`Self::close`], for a call that used no tokens if it failed.
    pub fn settle(&self, entry: Entry, ended: Result<Tokens, &Failure>) -> Money {
        self.close(entry, ended.unwrap_or_default(), ended.map_or_else(outcome_of, |_| CallOutcome::Ok))
    }

    pub fn count_hit(&self, kb: &KbName, actor: &Actor, tier: Tier, intent: IntentId, answer: &Answer) {
        let mut hits = self.hits.lock();
        let count = hits.by_tier.entry((kb.clone(), actor.clone(), tier)).or_default();
        count.hits += 1;
        count.curated_hits += i64::from(answer.kind == AnswerKind::Curated);
        count.avoided += answer.cost;
        if hits.by_intent.len() < MOST_UNWRITTEN {
            *hits.by_intent.entry(intent).or_default() += 1;
        }
    }

    pub fn unwritten(&self) -> usize {
        self.calls.lock().len()
    }
}

impl Engine {
    pub(crate) async fn keep_ledger(self) {
        let mut counted = Instant::now();
        loop {
            let _ = timeout(COUNTS_EVERY, self.ledger.called.notified()).await;
            let mut written = self.write_calls().await;
            if written.is_ok() && counted.elapsed() >= COUNTS_EVERY {
                counted = Instant::now();
                written = self.write_hits().await;
            }
            if let Err(error) = written {
                tracing::warn!(%error, waiting = self.ledger.unwritten(), "cannot write the ledger yet");
                tokio::time::sleep(COUNTS_EVERY).await;
            }
        }
    }

    pub(crate) async fn flush_ledger(&self) -> Result<()> {
        self.write_calls().await?;
        Ok(self.write_hits().await?)
    }

    /// A row leaves the queue only once it is written, and writing it twice is harmless.
    async fn write_calls(&self) -> Result<(), StoreError> {
        let _writing = self.ledger.writing.lock().await;
        loop {
            let batch: Vec<Call> = self.ledger.calls.lock().iter().take(WRITE_ROWS).cloned().collect();
            self.db.record_calls(&batch).await?;
            let mut calls = self.ledger.calls.lock();
            for written in &batch {
                calls.pop_front_if(|call| call.id == written.id);
            }
            if batch.len() < WRITE_ROWS {
                return Ok(());
            }
        }
    }

    /// Counts that fail to be written are dropped: to add them twice would overstate the saving.
    async fn write_hits(&self) -> Result<(), StoreError> {
        let _writing = self.ledger.writing.lock().await;
        let Hits { by_tier, by_intent } = std::mem::take(&mut *self.ledger.hits.lock());
        let mut by_tier: Vec<_> = by_tier.into_iter().collect();
        // In one order on every instance, so that two writes cannot deadlock.
        by_tier.sort_by_key(|((kb, actor, tier), _)| (kb.clone(), actor.clone(), tier.word()));
        self.db.count_hits(now(), &by_tier).await?;
        self.db.count_intent_hits(by_intent.into_iter().collect()).await
    }
}
