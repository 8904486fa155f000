//! The OpenAI-compatible chat client of askonce.
