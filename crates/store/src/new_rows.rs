//! The id and the time that a new row is given.

/// A positive random row id.
pub fn random_id() -> i64 {
    rand::random_range(1..=i64::MAX)
}

/// The wall clock that rows are stamped with.
pub fn now() -> askonce_core::time::Moment {
    std::time::SystemTime::now().into()
}
