//! The rules of askonce: what makes two questions the same, who may share an answer, and what it cost.
//!
//! Nothing here does I/O, reads a clock or draws a random number. Callers pass those in.

pub mod ids;
pub mod money;
pub mod normalise;
pub mod vector;
