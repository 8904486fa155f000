//! What tests and benchmarks of askonce stand on: a [`ScriptedProvider`] in place of a language model,
//! and databases of a test's own on real [`services`].
//!
//! The product never depends on this crate, and this crate shares no code with the product, so that
//! a mistake in one cannot hide the same mistake in the other.

pub mod gateway;
mod scripted;
pub mod services;

pub use scripted::{Behaviour, Call, Gate, Outcome, Route, ScriptedProvider, Stats, Totals, Usage};
