//! How instances on one PostgreSQL learn of changes, and how a writer knows that they have.

use std::time::Duration;

use askonce_core::ids::InstanceId;
use sqlx::postgres::PgListener;

use crate::{Database, Result, Tick, changes::CHANNEL, database::Backend, sql::sql};

/// Hears of changes sooner than a poll would. It may miss some, so it only ever hastens a poll.
pub struct ChangeListener(PgListener);

impl ChangeListener {
    pub async fn changed(&mut self) -> Result<()> {
        self.0.recv().await?;
        Ok(())
    }
}

impl Database {
    /// `None` on SQLite, where there is nobody else to hear from.
    pub async fn listen(&self) -> Result<Option<ChangeListener>> {
        let Backend::Postgres { sessions, .. } = &self.backend else { return Ok(None) };
        let mut listener = PgListener::connect_with(&sessions.pool(1)).await?;
        listener.listen(CHANNEL).await?;
        Ok(Some(ChangeListener(listener)))
    }

    /// Acknowledges `seen`, and makes writers wait for this instance for the next `lease`.
    pub async fn renew_lease(&self, instance: InstanceId, seen: Tick, lease: Duration) -> Result<()> {
        let upsert = "INSERT INTO instances (id, seen_tick, lease_until)
                      VALUES ($1, $2, clock_timestamp() + $3 * interval '1 millisecond')
                      ON CONFLICT (id) DO UPDATE SET seen_tick = excluded.seen_tick, lease_until = excluded.lease_until";
        self.control().run(sql!(upsert, instance, seen.0, lease.as_millis() as i64)).await.map(drop)
    }

    /// Also clears away instances that ended without saying so.
    pub async fn give_up_lease(&self, instance: InstanceId) -> Result<()> {
        let delete = "DELETE FROM instances WHERE id = $1 OR lease_until < now() - interval '1 hour'";
        self.control().run(sql!(delete, instance)).await.map(drop)
    }

    pub async fn all_leaseholders_saw(&self, tick: Tick) -> Result<bool> {
        let select = "SELECT NOT EXISTS (SELECT FROM instances WHERE seen_tick < $1 AND lease_until > clock_timestamp())";
        self.reader().one(sql!(select, tick.0)).await
    }
}
