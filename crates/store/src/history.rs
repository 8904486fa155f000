//! Who changed what, and what the content was before.

use askonce_core::{
    fence::{Change, Stamp},
    ids::KbId,
    knowledge::Faq,
    names::{Actor, FaqId},
    time::Moment,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Database, KbTransaction, Result,
    sql::{Json, row, sql},
};

#[derive(Clone, Debug)]
pub struct LoggedChange {
    /// As it stood afterwards.
    pub stamp: Stamp,
    pub actor: Actor,
    pub at: Moment,
    pub change: Change,
}

#[derive(Clone, Copy, Debug)]
pub enum ContentKind {
    Faq,
    Document,
    Settings,
}

impl ContentKind {
    /// How many revisions back the content can be restored.
    pub const KEPT_REVISIONS: i64 = 2_000;

    fn word(self) -> &'static str {
        match self {
            Self::Faq => "faq",
            Self::Document => "document",
            Self::Settings => "settings",
        }
    }
}

impl Database {
    /// Operators' changes, the latest first.
    pub async fn history(&self, kb: KbId, limit: u32, offset: u32) -> Result<Vec<LoggedChange>> {
        let select = r#"SELECT version, revision, number, actor, at_ms, change FROM changes WHERE kb_id = $1
                        AND change NOT LIKE '{"change":"purge"%' AND change NOT LIKE '{"change":"customer"%'
                        ORDER BY number DESC LIMIT $2 OFFSET $3"#;
        let rows = self.reader().all(sql!(select, kb, limit, offset)).await?;
        Ok(rows
            .into_iter()
            .map(|(stamp, (actor, at), Json(change))| LoggedChange { stamp, actor, at, change })
            .collect())
    }

    /// The FAQs that were edited between the two. `None` if there was much, or anything else that bears on FAQs.
    pub async fn faqs_edited(&self, kb: KbId, from: Stamp, to: Stamp) -> Result<Option<Vec<FaqId>>> {
        const MOST_CHANGES: i64 = 200;
        if !(0..=MOST_CHANGES).contains(&(to.change - from.change)) {
            return Ok(None);
        }
        let select = "SELECT change FROM changes WHERE kb_id = $1 AND number > $2 AND number <= $3";
        let mut ids = vec![];
        for Json(change) in self.reader().all(sql!(select, kb, from.change, to.change)).await? {
            match change {
                Change::FaqSaved { id } | Change::FaqDeleted { id } => ids.push(id),
                Change::Settings
                | Change::FaqsImported { .. }
                | Change::Restored { .. }
                | Change::Unknown => return Ok(None),
                Change::Bump
                | Change::DocumentSaved { .. }
                | Change::DocumentsImported { .. }
                | Change::DocumentDeleted { .. }
                | Change::SourceSynced { .. }
                | Change::Purge { .. }
                | Change::Void { .. }
                | Change::Customer { .. } => {}
            }
        }
        Ok(Some(ids))
    }

    /// Each item that has changed since `revision`, by its id, as it was then.
    pub async fn content_at<T: DeserializeOwned>(
        &self,
        kb: KbId,
        kind: ContentKind,
        revision: i64,
    ) -> Result<Vec<(String, Option<T>)>> {
        let select = "SELECT item, content FROM earlier_content WHERE kb_id = $1 AND kind = $2 AND (item, revision) IN
                      (SELECT item, min(revision) FROM earlier_content WHERE kb_id = $1 AND kind = $2 AND revision > $3
                       GROUP BY item) ORDER BY item";
        let rows = self.reader().all(sql!(select, kb, kind.word(), revision)).await?;
        Ok(rows.into_iter().map(|(item, Json(content))| (item, content)).collect())
    }

    /// Whether the first change of settings after `revision` was made by a release that did not keep the earlier ones.
    pub async fn lacks_settings_at(&self, kb: KbId, revision: i64) -> Result<bool> {
        let select = r#"SELECT number FROM changes c WHERE kb_id = $1 AND revision > $2 AND change = '{"change":"settings"}'
                        AND NOT EXISTS (SELECT 1 FROM earlier_content e WHERE e.kb_id = $1 AND e.kind = $3
                                        AND e.revision > $2 AND e.revision <= c.revision) LIMIT 1"#;
        let number: Option<i64> =
            self.reader().first(sql!(select, kb, revision, ContentKind::Settings.word())).await?;
        Ok(number.is_some())
    }

    /// Each of these FAQs as it was before its latest change, if that is still kept.
    pub async fn earlier_faqs(&self, kb: KbId, ids: &[&FaqId]) -> Result<Vec<Faq>> {
        let select = format!(
            "SELECT content FROM earlier_content WHERE kb_id = $1 AND kind = $2 AND (item, revision) IN
             (SELECT item, max(revision) FROM earlier_content WHERE kb_id = $1 AND kind = $2 AND item {} GROUP BY item)",
            self.reader().each_of("$3", "text")
        );
        let rows: Vec<Json<Option<Faq>>> =
            self.reader().all(sql!(select, kb, ContentKind::Faq.word(), Json(ids))).await?;
        Ok(rows.into_iter().filter_map(|Json(faq)| faq).collect())
    }

    pub(crate) async fn forget_old_content(&self) -> Result<u64> {
        let delete = "DELETE FROM earlier_content
                      WHERE revision <= (SELECT revision FROM kbs WHERE id = earlier_content.kb_id) - $1";
        self.writer().run(sql!(delete, ContentKind::KEPT_REVISIONS)).await
    }
}

impl KbTransaction {
    /// The revision that this edit starts from.
    pub fn revision(&self) -> i64 {
        self.stamp.revision
    }

    /// Keeps what these items are now, before this edit changes them.
    pub(crate) async fn remember<T: Serialize>(
        &mut self,
        kind: ContentKind,
        items: impl IntoIterator<Item = (&str, Option<T>)>,
    ) -> Result<()> {
        let row = |(item, content)| row![self.kb, self.stamp.revision + 1, kind.word(), item, Json(content)];
        let (insert, rows) =
            ("INSERT INTO earlier_content (kb_id, revision, kind, item, content)", items.into_iter());
        let rows = rows.map(row).collect();
        self.transaction.run_rows(insert, rows, " ON CONFLICT DO NOTHING").await.map(drop)
    }
}
