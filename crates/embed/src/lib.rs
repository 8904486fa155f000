//! The local sentence encoder and remote embedding providers of askonce.
