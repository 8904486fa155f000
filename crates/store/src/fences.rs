//! The part of the change log that fences remember.

use askonce_core::{
    fence::{Change, Fence},
    ids::KbId,
};

use crate::{
    Database, Kb, Result,
    sql::{Json, sql},
};

/// True of a row that voids what was read of one customer, and no answer.
const OF_A_PROFILE: &str = r#"(change LIKE '{"change":"customer"%"intents":[]}')"#;

impl Database {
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
