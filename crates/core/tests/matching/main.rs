//! The matching rules, without an embedder.

mod calibration;
mod guards;
mod learning;
mod scope;
mod wording;
