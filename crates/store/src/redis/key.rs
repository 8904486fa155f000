//! The names of all that is kept in Redis.

use std::fmt;

use askonce_core::{digest::Digest, fence::Stamp, ids::KbId, names::CustomerKey, scope::ExactKey};

/// Part of every key. Raise it when a value changes shape, so that releases can run side by side.
const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RedisKey {
    Answer(ExactKey),
    /// Names the instance that is filling this question, under this version and revision.
    FillLock(ExactKey, Stamp),
    /// How the fill with this token ended, for those who waited for it.
    FillResult(ExactKey, i64),
    Profile(KbId, CustomerKey),
    /// The latest turns of a customer, or of one anonymous conversation.
    Turns(KbId, Digest),
    /// A rate limit's count in one minute.
    Count(Digest, i64),
}

impl RedisKey {
    /// Keys with one tag lie on one node of a Cluster.
    pub(super) fn tag(self) -> Digest {
        match self {
            Self::Answer(key) | Self::FillLock(key, _) | Self::FillResult(key, _) => key.question.0,
            Self::Profile(_, CustomerKey(tag)) | Self::Turns(_, tag) | Self::Count(tag, _) => tag,
        }
    }
}

impl fmt::Display for RedisKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "askonce:{FORMAT}:")?;
        match self {
            Self::Answer(key) => write!(f, "answer:{}:{}", key.kb, key.scope.0),
            Self::FillLock(key, at) => {
                write!(f, "lease:{}:{}:{}.{}", key.kb, key.scope.0, at.version, at.revision)
            }
            Self::FillResult(key, token) => write!(f, "landing:{}:{token}", key.kb),
            Self::Profile(kb, _) => write!(f, "profile:{kb}"),
            Self::Turns(kb, _) => write!(f, "turns:{kb}"),
            Self::Count(_, minute) => write!(f, "count:{minute}"),
        }?;
        write!(f, ":{{{}}}", self.tag())
    }
}
