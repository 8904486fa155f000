//! The evidence that each space's cut-off is fitted on, and the fit, shared by the fleet.

use askonce_core::{
    ids::{EmbedderId, KbId},
    scope::Scope,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Database, Result, Space,
    index::embedder_number,
    now,
    sql::{Json, row, sql},
};

const IN_SPACE: &str = "kb_id = $1 AND scope = $2 AND embedder = $3";
const INSERT: &str = "INSERT INTO observations (kb_id, scope, embedder, observation)";

impl Database {
    pub async fn observe<T: Serialize>(&self, space: Space, observations: &[T]) -> Result<()> {
        let rows =
            observations.iter().map(|it| row![space.kb, space.scope, space.embedder, Json(it)]).collect();
        self.writer().run_rows(INSERT, rows, "").await.map(drop)
    }

    pub async fn replace_observations<T: Serialize>(&self, space: Space, observations: &[T]) -> Result<()> {
        let rows =
            observations.iter().map(|it| row![space.kb, space.scope, space.embedder, Json(it)]).collect();
        let mut transaction = self.writer().begin().await?;
        transaction
            .run(sql!(
                format!("DELETE FROM observations WHERE {IN_SPACE}"),
                space.kb,
                space.scope,
                space.embedder
            ))
            .await?;
        transaction.run_rows(INSERT, rows, "").await?;
        transaction.commit().await
    }

    /// The last `limit`, oldest first. Earlier ones are deleted, and any of another release's shape left out.
    pub async fn observations<T: DeserializeOwned>(&self, space: Space, limit: usize) -> Result<Vec<T>> {
        let Space { kb, scope, embedder, .. } = space;
        let select = format!(
            "SELECT number, observation FROM observations WHERE {IN_SPACE} ORDER BY number DESC LIMIT $4"
        );
        let rows: Vec<(i64, String)> = self.reader().all(sql!(select, kb, scope, embedder, limit)).await?;
        if let Some((oldest, _)) = rows.last().filter(|_| rows.len() == limit) {
            let delete = format!("DELETE FROM observations WHERE {IN_SPACE} AND number < $4");
            self.writer().run(sql!(delete, kb, scope, embedder, *oldest)).await?;
        }
        Ok(rows.iter().rev().filter_map(|(_, text)| serde_json::from_str(text).ok()).collect())
    }

    pub async fn save_calibration(&self, space: Space, calibration: &impl Serialize) -> Result<()> {
        let upsert = "INSERT INTO calibrations (kb_id, scope, embedder, calibration, fitted_ms) VALUES ($1, $2, $3, $4, $5)
                      ON CONFLICT (kb_id, scope, embedder) DO UPDATE SET calibration = $4, fitted_ms = $5";
        self.writer()
            .run(sql!(upsert, space.kb, space.scope, space.embedder, Json(calibration), now()))
            .await
            .map(drop)
    }

    /// `None` also for one of another release's shape, which the next fit replaces.
    pub async fn calibration<T: DeserializeOwned>(&self, space: Space) -> Result<Option<T>> {
        let select = format!("SELECT calibration FROM calibrations WHERE {IN_SPACE}");
        let text: Option<String> =
            self.reader().first(sql!(select, space.kb, space.scope, space.embedder)).await?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// A knowledge base's calibrations, the latest fitted first.
    pub async fn calibrations<T: DeserializeOwned>(
        &self,
        kb: KbId,
        embedder: &EmbedderId,
        limit: usize,
    ) -> Result<Vec<(Option<Scope>, T)>> {
        let select = "SELECT scope, calibration FROM calibrations WHERE kb_id = $1 AND embedder = $2
                      ORDER BY fitted_ms DESC LIMIT $3";
        let rows: Vec<(Option<Scope>, String)> =
            self.reader().all(sql!(select, kb, embedder_number(embedder), limit)).await?;
        Ok(rows
            .into_iter()
            .filter_map(|(scope, text)| Some((scope, serde_json::from_str(&text).ok()?)))
            .collect())
    }
}
