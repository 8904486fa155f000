//! Failed audits and feedback, kept for an operator to look at.

use askonce_core::{ids::KbId, scope::ExactKey, time::Moment};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Database, Result, now,
    sql::{Json, sql},
};

const KEPT: u32 = 500;

#[derive(Clone, Debug)]
pub struct Noted<T> {
    pub finding: T,
    pub times: i64,
    pub last: Moment,
}

impl Database {
    /// Findings of one `kind` about one question are counted in one row.
    pub async fn note_finding(&self, about: ExactKey, kind: &str, finding: &impl Serialize) -> Result<()> {
        let id = about.digester(kind).finish().short();
        let upsert = "INSERT INTO findings (id, kb_id, finding, times, last_ms) VALUES ($1, $2, $3, 1, $4)
                      ON CONFLICT (id) DO UPDATE SET finding = $3, times = findings.times + 1, last_ms = $4";
        self.writer().run(sql!(upsert, id, about.kb, Json(finding), now())).await?;
        let trim = "DELETE FROM findings WHERE id IN
                    (SELECT id FROM findings WHERE kb_id = $1 ORDER BY last_ms DESC LIMIT $2 OFFSET $2)";
        self.writer().run(sql!(trim, about.kb, KEPT)).await.map(drop)
    }

    /// The latest first.
    pub async fn findings<T: DeserializeOwned>(&self, kb: KbId) -> Result<Vec<Noted<T>>> {
        let select = "SELECT finding, times, last_ms FROM findings WHERE kb_id = $1 ORDER BY last_ms DESC";
        let rows = self.reader().all(sql!(select, kb)).await?;
        Ok(rows.into_iter().map(|(Json(finding), times, last)| Noted { finding, times, last }).collect())
    }
}
