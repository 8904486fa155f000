//! Accounts for every provider call and every hit. A call is in the spool before its client's last byte; the
//! database hears of both off the request path.

mod calendar;
mod hits;
mod report;
mod spool;

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    digest::Digester,
    ids::CallId,
    money::{Money, Prices, Tokens},
    names::KbName,
    outcome::{CallOutcome, Purpose},
    time::Moment,
};
use askonce_providers::Failure;
use askonce_store::{Call, Database, StoreError, now, random_id};
use opentelemetry::{
    KeyValue, global,
    trace::{SpanKind, Status, TraceContextExt, Tracer},
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

pub(crate) use self::calendar::{start_of_day, start_of_month};
pub use self::{
    calendar::Time,
    report::{Dimension, UsageFigures, UsageQuery, UsageReport, UsageRow},
    spool::Unsaved,
};
use self::{hits::Hits, spool::Spool};
use crate::{Caller, Engine, RequestId, Result, StartError, UsageConfig, access::Keys};

const COUNTS_EVERY: Duration = Duration::from_secs(2);
const SYNCED_EVERY: Duration = Duration::from_secs(1);
const LAST_WRITE_DEADLINE: Duration = Duration::from_secs(5);
const LAST_SYNC_DEADLINE: Duration = Duration::from_secs(2);
/// Calls that end close together are written together.
const GATHERED_FOR: Duration = Duration::from_millis(50);

/// Whom a call is charged to.
#[derive(Clone, Debug)]
pub(crate) struct Payer {
    pub kb: KbName,
    pub caller: Caller,
    pub request: Option<RequestId>,
    pub trace: Option<opentelemetry::Context>,
}

/// A call that has its id and has not ended yet.
pub(crate) struct Entry {
    pub call: Call,
    started: Instant,
    span: Option<opentelemetry::Context>,
}

pub(crate) struct Ledger {
    config: UsageConfig,
    spool: Arc<Spool>,
    pub hits: Hits,
    called: Notify,
    /// Held while writing, so that a report waits for rows that are on their way.
    writing: tokio::sync::Mutex<()>,
}

impl Payer {
    pub fn new(kb: &KbName, caller: &Caller) -> Self {
        Self { kb: kb.clone(), caller: caller.clone(), request: None, trace: None }
    }

    pub fn open(&self, purpose: Purpose, model: &str, prices: Option<Prices>) -> Entry {
        let call = Call {
            id: CallId(random_id()),
            at: now(),
            day: Moment::default(),
            kb: self.kb.clone(),
            actor: self.caller.actor().clone(),
            request: self.request.map(|id| id.to_string()),
            purpose,
            asked_model: model.to_owned(),
            model: model.to_owned(),
            tokens: Tokens::default(),
            prices,
            latency: Duration::ZERO,
            outcome: CallOutcome::Ok,
        };
        let span = self.trace.as_ref().map(|parent| {
            let tracer = global::tracer("askonce");
            let span = tracer.span_builder(format!("{} {model}", purpose.word())).with_kind(SpanKind::Client);
            parent.with_span(span.start_with_context(&tracer, parent))
        });
        Entry { call, started: Instant::now(), span }
    }
}

impl Entry {
    /// The header that makes the provider's work part of this call's span.
    pub fn traceparent(&self) -> Option<String> {
        let span = self.span.as_ref()?.span();
        let it = span.span_context();
        it.is_valid().then(|| format!("00-{}-{}-{:02x}", it.trace_id(), it.span_id(), it.trace_flags()))
    }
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
    pub fn open(
        config: UsageConfig,
        state_dir: Option<PathBuf>,
        db: &Database,
        keys: &Keys,
    ) -> Result<Self, StartError> {
        let beside_database =
            || db.file().map_or("askonce-state".into(), |file| file.with_added_extension("state"));
        // Gateways on other databases may share the folder, and must not take each other's rows.
        let own = format!("spool-{:.12}", Digester::new("spool").part(keys.signing).finish().to_string());
        let folder = state_dir.unwrap_or_else(beside_database).join(own);
        let unusable = |cause| {
            StartError::Config(format!("cannot use {} (`storage.state_dir`): {cause}", folder.display()))
        };
        let spool = Arc::new(Spool::open(&folder).map_err(unusable)?);
        Ok(Self { config, spool, hits: Hits::default(), called: Notify::new(), writing: Default::default() })
    }

    pub fn unwritten(&self) -> usize {
        self.spool.len()
    }

    pub fn unsaved(&self) -> Option<Unsaved> {
        self.spool.unsaved()
    }

    pub fn is_full(&self) -> bool {
        self.spool.len() >= self.config.spool_rows.max(1)
    }
}

impl Engine {
    /// Returns what the call cost.
    pub(crate) fn close_entry(&self, entry: Entry, tokens: Tokens, outcome: CallOutcome) -> Money {
        let (latency, day) = (entry.started.elapsed(), start_of_day(entry.call.at, &self.zone));
        let call = Call { tokens, outcome, latency, day, ..entry.call };
        if let Some(span) = entry.span.as_ref().map(TraceContextExt::span) {
            span.set_attribute(KeyValue::new("gen_ai.request.model", call.model.clone()));
            span.set_attribute(KeyValue::new("gen_ai.usage.input_tokens", i64::from(tokens.input)));
            span.set_attribute(KeyValue::new("gen_ai.usage.output_tokens", i64::from(tokens.output)));
            span.set_status(if outcome == CallOutcome::Ok {
                Status::Unset
            } else {
                Status::error(outcome.word())
            });
            span.end();
        }
        let cost = call.cost().unwrap_or_default();
        self.metrics.count_call(&call);
        self.protection.budgets.add(&call);
        self.ledger.spool.append(call);
        self.ledger.called.notify_one();
        cost
    }

    /// As [`Self::close_entry`], for a call that used no tokens if it failed.
    pub(crate) fn settle_entry(&self, entry: Entry, ended: Result<Tokens, &Failure>) -> Money {
        self.close_entry(entry, ended.unwrap_or_default(), ended.map_or_else(outcome_of, |_| CallOutcome::Ok))
    }

    pub(crate) async fn keep_ledger(self) {
        let mut counted = Instant::now();
        loop {
            let mut written = self.write_calls().await;
            if written.is_ok() && counted.elapsed() >= COUNTS_EVERY {
                counted = Instant::now();
                written = self.write_hits().await;
            }
            if let Err(error) = written {
                tracing::warn!(%error, waiting = self.ledger.unwritten(), "cannot write the ledger yet");
                sleep(COUNTS_EVERY).await;
            }
            let _ = timeout(COUNTS_EVERY, self.ledger.called.notified()).await;
            sleep(GATHERED_FOR).await;
        }
    }

    /// Apart from [`Self::keep_ledger`], so that neither a slow disk nor a slow database holds up the other.
    pub(crate) async fn keep_spool(self) {
        loop {
            self.ledger.spool.adopt_orphans().await;
            self.ledger.spool.sync().await;
            sleep(SYNCED_EVERY).await;
        }
    }

    pub(crate) async fn flush_ledger(&self) -> Result<()> {
        self.protection.database.check()?;
        self.ledger.spool.adopt_orphans().await;
        self.write_calls().await?;
        self.ledger.spool.sync().await;
        Ok(self.write_hits().await?)
    }

    /// Tries the database whatever its breaker says, and leaves the rest on the disk.
    pub(crate) async fn close_ledger(&self) {
        let write = async { self.write_calls().await.and(self.write_hits().await) };
        let written = timeout(LAST_WRITE_DEADLINE, write).await.unwrap_or(Err(StoreError::Deadline));
        let _ = timeout(LAST_SYNC_DEADLINE, self.ledger.spool.sync()).await;
        let unsaved = self.ledger.unsaved().map_or(0, |unsaved| unsaved.lines.len());
        match (written, self.ledger.unwritten().saturating_sub(unsaved)) {
            (Ok(()), _) => {}
            (Err(error), 0) => tracing::warn!(%error, "cannot write the ledger"),
            (Err(error), rows) => {
                tracing::warn!(%error, rows, "ledger rows stay in the spool until the next start")
            }
        }
    }

    /// A row leaves the spool only once it is written, and writing it twice is harmless.
    pub(crate) async fn write_calls(&self) -> Result<(), StoreError> {
        let _writing = self.ledger.writing.lock().await;
        let end = self.ledger.spool.end();
        while let Some((calls, last)) = self.ledger.spool.oldest_before(end) {
            self.db.record_calls(&calls).await?;
            self.ledger.spool.forget_through(last);
        }
        Ok(())
    }
}
