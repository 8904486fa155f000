//! What each kind of key may do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{names::KbName, spending::SpendingLimits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Admin,
    /// Looks after content, and sees no costs or settings.
    Editor,
    #[serde(alias = "read-only")]
    ReadOnly,
    /// A chat front end's back end.
    Server,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    /// `/v1/ask` and feedback. It is all that a visitor has.
    Ask,
    /// OpenAI's routes, sources, customers' profiles and visitors' tokens.
    Serve,
    ReadContent,
    EditContent,
    ReadReports,
    /// A knowledge base's settings and its deletion.
    Configure,
    /// Metrics and the states of the whole gateway.
    Monitor,
    /// Keys, and forcing a state.
    Administer,
}

/// What a key stands for. Stored as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub role: Role,
    /// Null for every knowledge base.
    #[serde(default)]
    pub kbs: Option<Vec<KbName>>,
    /// Null for the gateway's default.
    #[serde(default)]
    pub requests_per_minute: Option<u32>,
    #[serde(default)]
    pub misses_per_minute: Option<u32>,
    #[serde(default)]
    pub budget: SpendingLimits,
}

impl Grant {
    pub fn everything() -> Self {
        let budget = SpendingLimits::default();
        Self { role: Role::Admin, kbs: None, requests_per_minute: None, misses_per_minute: None, budget }
    }

    pub fn allows(&self, permission: Permission) -> bool {
        use Permission::*;
        let is_unbound = self.kbs.is_none();
        match (self.role, permission) {
            (Role::Admin | Role::ReadOnly, Monitor) | (Role::Admin, Administer) => is_unbound,
            (Role::Admin, _)
            | (Role::Editor, Ask | ReadContent | EditContent)
            | (Role::ReadOnly, ReadContent | ReadReports)
            | (Role::Server, Ask | Serve) => true,
            _ => false,
        }
    }

    pub fn covers(&self, kb: &KbName) -> bool {
        self.kbs.as_ref().is_none_or(|kbs| kbs.contains(kb))
    }
}
