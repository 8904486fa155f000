//! Folding the ways of writing one character together.

use std::{collections::HashMap, sync::LazyLock};

use hanconv::RawDictionary;
use unicode_normalization::UnicodeNormalization;

/// Regional variants that the traditional-to-simplified table leaves apart.
const VARIANTS: [(char, char); 4] = [('帳', '账'), ('帐', '账'), ('著', '着'), ('妳', '你')];

static SIMPLIFIED: LazyLock<HashMap<char, char>> = LazyLock::new(|| {
    RawDictionary::TSCharacters
        .iter()
        .filter_map(|(traditional, simplified)| traditional.chars().next().zip(simplified.chars().next()))
        .chain(VARIANTS)
        .collect()
});

/// Turns traditional Chinese into simplified and full-width forms into plain ones. Case is kept.
///
/// Embed this rather than the raw text, so that both scripts get one vector.
pub fn fold_script(text: &str) -> String {
    text.nfkc().map(|c| if is_han(c) { SIMPLIFIED.get(&c).copied().unwrap_or(c) } else { c }).collect()
}

pub fn is_han(c: char) -> bool {
    matches!(c, '〇' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_and_widths_fold_together() {
        assert_eq!(fold_script("怎麼註銷帳號？ＶＩＰ３"), "怎么注销账号?VIP3");
        assert_eq!(fold_script("怎么注销账号"), "怎么注销账号");
    }
}
