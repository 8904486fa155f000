//! Closed classes of words, written as space-separated lists.

use std::collections::HashSet;
use std::sync::OnceLock;

/// The longest Chinese entry, in characters.
const LONGEST_ENTRY: usize = 4;

pub(super) struct Lexicon {
    list: &'static str,
    words: OnceLock<HashSet<&'static str>>,
}

impl Lexicon {
    pub const fn new(list: &'static str) -> Self {
        Self { list, words: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.get_or_init(|| self.list.split_whitespace().collect()).contains(word)
    }

    /// The length in characters of the longest entry that unspaced `text` starts with.
    pub fn starts(&self, text: &str) -> Option<usize> {
        prefixes(text).filter(|(_, prefix)| self.has(prefix)).map(|(length, _)| length).last()
    }

    /// Whether unspaced `text` ends with an entry.
    pub fn ends(&self, text: &str) -> bool {
        text.char_indices().rev().take(LONGEST_ENTRY).any(|(at, _)| self.has(&text[at..]))
    }
}

/// The beginnings of `text` that could be a Chinese word, shortest first, each with its length in characters.
pub(super) fn prefixes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ends = text.char_indices().take_while(|(_, c)| !c.is_ascii()).map(|(at, c)| at + c.len_utf8());
    (1..=LONGEST_ENTRY).zip(ends).map(|(length, end)| (length, &text[..end]))
}

/// English words that carry grammar, not a topic. Apostrophes are dropped before the look-up.
pub(super) static ENGLISH_GRAMMAR: Lexicon = Lexicon::new(
    "a an the this that these those some any each every all another other such \
     i me my mine myself you your yours we us our he him his she her it its they them their there here \
     im ive youre youve theyre thats theres whats wheres hows something anything someone anyone \
     am is are was were be been being do does did doing done have has had having get gets got gotten getting \
     can could will would shall should may might must able want wants wanted need needs needed like please \
     what which who whom whose when where why how whether if because so and or but although though while \
     than then as of in on at by for with without from to into onto about before after since until unless \
     not no never nor neither none cannot yet still even ever just really very quite too also already \
     actually currently always longer anymore seem seems",
);

/// Chinese characters that carry grammar, not a topic.
pub(super) static CHINESE_GRAMMAR: Lexicon = Lexicon::new(
    "的 了 吗 呢 吧 啊 呀 哦 嘛 么 啦 哈 呗 我 你 您 他 她 它 们 咱 这 那 哪 些 什 啥 怎 咋 如 何 谁 几 \
     是 有 在 能 可 以 会 要 想 请 问 帮 给 被 把 将 从 和 与 或 就 都 也 还 又 再 才 已 很 太 个 之 不 没 未 否",
);
