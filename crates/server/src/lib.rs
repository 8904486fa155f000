//! The HTTP routes of askonce.
