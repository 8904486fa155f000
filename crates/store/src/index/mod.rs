//! The indexes that find nearest vectors, one for each database.
//!
//! No index spans two spaces, so no tenant's rows can crowd out another's, and vectors of different
//! embedders never meet.

mod held_rows;
mod in_process;
mod pgvector;
mod shelf;
mod space;
mod tuning;

pub use self::space::{Space, VectorTable};
pub(crate) use self::{
    held_rows::HeldRows,
    in_process::InProcessIndex,
    pgvector::{PgvectorIndex, drop_indexes},
    space::embedder_number,
};
