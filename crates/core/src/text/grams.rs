//! A set of character n-grams as a fixed row of bits, because a vote compares two thousand pairs of them.

use std::ops::RangeInclusive;

use super::term::hash;

/// `WORDS` × 64 bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Grams<const WORDS: usize> {
    bits: [u64; WORDS],
    count: u32,
}

impl<const WORDS: usize> Grams<WORDS> {
    const BITS: usize = WORDS * 64;

    pub fn new() -> Self {
        Self { bits: [0; WORDS], count: 0 }
    }

    pub fn add(&mut self, gram: impl IntoIterator<Item = char>) {
        let bit = (hash(gram) % Self::BITS as u64) as usize;
        let (word, mask) = (&mut self.bits[bit / 64], 1 << (bit % 64));
        self.count += u32::from(*word & mask == 0);
        *word |= mask;
    }

    /// Adds a word's n-grams, counting the space on either side.
    pub fn add_word(&mut self, word: &str, lengths: RangeInclusive<usize>) {
        let padded: Vec<char> = [' '].into_iter().chain(word.chars()).chain([' ']).collect();
        for gram in lengths.flat_map(|length| padded.windows(length)) {
            self.add(gram.iter().copied());
        }
    }

    /// The correlation of the two rows: the sets' cosine, less the overlap that hashing gives by chance.
    #[inline(always)]
    pub fn similarity(&self, other: &Self) -> f32 {
        let mut shared = 0;
        for word in 0..WORDS {
            shared += (self.bits[word] & other.bits[word]).count_ones();
        }
        let (all, ours, theirs) = (Self::BITS as f32, self.count as f32, other.count as f32);
        let spread = (ours * (all - ours) * theirs * (all - theirs)).sqrt();
        if spread == 0.0 { 0.0 } else { (all * shared as f32 - ours * theirs) / spread }
    }
}
