//! The rules of askonce: what makes two questions the same, who may share an answer, and what it cost.
//!
//! Nothing here does I/O, reads a clock or draws a random number. Callers pass those in.

pub mod answer;
pub mod cache_control;
pub mod chat;
pub mod conditions;
pub mod digest;
pub mod fence;
pub mod form;
pub mod ids;
pub mod knowledge;
pub mod matching;
pub mod money;
pub mod names;
pub mod normalise;
pub mod outcome;
pub mod privacy;
pub mod question;
pub mod scope;
pub mod small_talk;
pub mod text;
pub mod time;
pub mod turns;
pub mod vector;
