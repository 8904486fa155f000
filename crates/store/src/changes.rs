//! The change log. A change and its row commit together, numbered under the knowledge base's row lock.

use askonce_core::{
    fence::{Change, Fence, Stamp},
    ids::KbId,
    names::Actor,
};

use crate::{
    Database, Kb, Result,
    leases::CHANNEL,
    now,
    sql::{Json, Link, SHORT_PAUSE, sql},
};

/// True of a row that voids what was read of one customer, and no answer.
const OF_A_PROFILE: &str = r#"(change LIKE '{"change":"customer"%"intents":[]}')"#;

/// Counts the changes to all knowledge bases. An instance that has seen a tick has seen all before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub(crate) i64);

/// An open transaction that holds one knowledge base's lock. Dropping it changes nothing.
pub struct KbTransaction {
    pub(crate) transaction: Link<'static>,
    pub(crate) kb: KbId,
    pub(crate) stamp: Stamp,
}

impl Database {
    /// `None` if the knowledge base is gone.
    pub async fn begin(&self, kb: KbId) -> Result<Option<KbTransaction>> {
        let lock =
            "UPDATE kbs SET last_change = last_change WHERE id = $1 RETURNING version, revision, last_change";
        let mut transaction = self.writer().begin().await?;
        let stamp = transaction.first(sql!(lock, kb)).await?;
        Ok(stamp.map(|stamp| KbTransaction { transaction, kb, stamp }))
    }

    /// With the tick of the latest change to the [`Controls`](crate::Controls).
    pub async fn tick(&self) -> Result<(Tick, Tick)> {
        let (tick, controls) = self.control().one(sql!("SELECT tick, controls FROM fleet")).await?;
        Ok((Tick(tick), Tick(controls)))
    }

    pub async fn fence(&self, kb: &Kb) -> Result<Fence> {
        let select = format!(
            "SELECT number, change FROM changes WHERE kb_id = $1 AND number <= $2
             AND (number > $3 OR NOT {OF_A_PROFILE}) ORDER BY number DESC LIMIT $4"
        );
        let (last, most) = (kb.stamp.change, 2 * Fence::MEMORY);
        let latest: Vec<(i64, Json<Change>)> =
            self.control().all(sql!(select, kb.id, last, last - Fence::MEMORY, most)).await?;
        let floor = latest.get(most as usize - 1).map_or(0, |(oldest, _)| oldest - 1);
        Ok(Fence::new(kb.stamp, floor, latest.into_iter().rev().map(|(number, change)| (number, change.0))))
    }

    /// Drops the purges that no fence remembers. Bumps and edits stay, as the history of versions.
    pub(crate) async fn forget_old_purges(&self) -> Result<()> {
        let kept = 4 * Fence::MEMORY;
        let long: Vec<(KbId, i64)> =
            self.reader().all(sql!("SELECT id, last_change FROM kbs WHERE last_change > $1", kept)).await?;
        for (kb, last) in long {
            let profiles = format!("DELETE FROM changes WHERE kb_id = $1 AND number < $2 AND {OF_A_PROFILE}");
            self.writer().run(sql!(profiles, kb, last - kept)).await?;
            let purges = format!(
                r#"DELETE FROM changes WHERE kb_id = $1
                   AND (change LIKE '{{"change":"purge"%' OR change LIKE '{{"change":"customer"%')
                   AND number < (SELECT number FROM changes WHERE kb_id = $1 AND NOT {OF_A_PROFILE}
                                 ORDER BY number DESC LIMIT 1 OFFSET $2)"#
            );
            self.writer().run(sql!(purges, kb, kept)).await?;
        }
        Ok(())
    }
}

impl KbTransaction {
    /// Logs a change that commits together with the next one.
    pub async fn log(&mut self, actor: &Actor, change: &Change) -> Result<()> {
        self.stamp = change.applied_to(self.stamp);
        let Stamp { version, revision, change: number } = self.stamp;
        let update = "UPDATE kbs SET version = $2, revision = $3, last_change = $4 WHERE id = $1";
        self.transaction.run(sql!(update, self.kb, version, revision, number)).await?;
        let insert = "INSERT INTO changes (kb_id, number, version, revision, actor, at_ms, change)
                      VALUES ($1, $2, $3, $4, $5, $6, $7)";
        self.transaction
            .run(sql!(insert, self.kb, number, version, revision, actor, now(), Json(change)))
            .await
            .map(drop)
    }

    pub async fn commit(mut self, actor: &Actor, change: &Change) -> Result<(Stamp, Tick)> {
        self.log(actor, change).await?;
        Ok((self.stamp, announce(self.transaction).await?))
    }
}

/// Commits with the next tick. The tick's row is locked last, so long edits of different knowledge bases overlap.
pub(crate) async fn announce(mut transaction: Link<'static>) -> Result<Tick> {
    if transaction.is_postgres() {
        // Every writer needs the tick's row, so even a large edit may no longer pause for long.
        let notify = "SELECT pg_notify($1, ''), set_config('idle_in_transaction_session_timeout', $2, true)";
        transaction.run(sql!(notify, CHANNEL, SHORT_PAUSE)).await?;
    }
    let tick = transaction.one(sql!("UPDATE fleet SET tick = tick + 1 RETURNING tick")).await?;
    transaction.commit().await?;
    Ok(Tick(tick))
}
