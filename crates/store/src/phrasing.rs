//! One wording of an intent.

use askonce_core::{
    ids::{IntentId, PhrasingId},
    matching::PhrasingKind,
    question::Question,
    scope::Scope,
};

use crate::{
    Result,
    sql::{FromRow, Row},
};

#[derive(Clone, Debug)]
pub struct Phrasing {
    pub id: PhrasingId,
    pub intent: IntentId,
    /// Where it was learned, or `None` for an FAQ's own.
    pub scope: Option<Scope>,
    pub question: Question,
    pub kind: PhrasingKind,
}

impl Phrasing {
    pub(crate) const COLUMNS: &str = "i.id, i.intent_id, i.scope, i.text, i.kind";

    pub fn is_curated(&self) -> bool {
        self.scope.is_none()
    }
}

impl FromRow for Phrasing {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            id: row.take()?,
            intent: row.take()?,
            scope: row.take()?,
            question: row.take()?,
            kind: row.take()?,
        })
    }
}
