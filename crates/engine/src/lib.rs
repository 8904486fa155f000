//! The question pipeline, knowledge bases and background work of askonce.
