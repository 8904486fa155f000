//! When a space gets an HNSW index, and how that is built and searched.

/// From this many vectors on, a space gets an HNSW index. Below it, an exact scan is about as quick.
pub const LARGE_SPACE: i64 = 4_000;

/// The candidates that an HNSW search keeps in hand.
pub const SEARCH_BREADTH: usize = 72;

/// The candidates that a new vector chooses its links from. With the libraries' default, a large cluster of
/// similar questions fills them all, gets no links to the rest, and is missed whole by some searches.
pub const BUILD_BREADTH: usize = 256;
