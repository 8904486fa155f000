//! Offline replay of questions through the askonce matcher.
