//! The language that a text is asked in, as far as its script and its commonest words tell.

use super::token::{ENGLISH_GRAMMAR, Kind, Reading, Token};
use crate::text::lexicon::Lexicon;

/// The commonest words of Spanish, Portuguese, French, Italian, German, Dutch and Indonesian, less those
/// that are common in English too.
static LATIN_LANGUAGES: [Lexicon; 7] = [
    Lexicon::new(
        "¿ ¡ el la los las un una de del en es está que qué cómo como cuál cuándo cuánto dónde por para con mi mis su se y puedo quiero tengo hola",
    ),
    Lexicon::new(
        "o os um uma de da dos em na é está que como qual quando quanto onde por para com meu minha não eu e posso quero tenho você olá",
    ),
    Lexicon::new(
        "le la les un une de du des en est que quel quelle comment quand combien où pour avec mon ma mes je vous ne pas et puis peux bonjour",
    ),
    Lexicon::new(
        "il lo la gli le un una di del della è che qual quando quanto dove con mio mia non e posso voglio sono ciao",
    ),
    Lexicon::new(
        "der die das den dem ein eine einen ist sind wie wo wann warum für mit mein meine meinen ich sie nicht und kann zu von nach",
    ),
    Lexicon::new("de het een hoe waar wanneer wat waarom voor met mijn ik je niet en kan van naar"),
    Lexicon::new(
        "yang dan di ke dari untuk dengan saya anda tidak bisa apa apakah bagaimana cara berapa kapan ini itu",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    /// No letters: digits or emoji.
    None,
    Chinese,
    Japanese,
    English,
    /// Latin letters and no grammar to go by: "refund", "iPhone 15".
    Keywords,
    /// One bit for each of `LATIN_LANGUAGES` that fits best. All are set if none fits.
    OtherLatin(u8),
    /// Any other script, by the start of its Unicode block.
    Script(u32),
}

impl Language {
    pub fn of(tokens: &[Token]) -> Self {
        let of_kind = |kind| tokens.iter().filter(move |token| token.kind == kind);
        let scripts =
            || of_kind(Kind::Word).filter_map(|word| word.text.chars().next_back().and_then(script));
        let (foreign, han) = (scripts().count(), of_kind(Kind::Han).count());
        let latin = of_kind(Kind::Word).count() - foreign;
        let english = of_kind(Kind::Word).filter(|word| word.term.is_none()).count();
        // Names are borrowed in both directions, so it is the grammar that tells whose sentence it is.
        let chinese_grammar = of_kind(Kind::Han).any(|character| character.term.is_none());
        let kana = of_kind(Kind::Word)
            .flat_map(|word| word.text.chars())
            .filter(|&c| script(c) == Some(Self::Japanese))
            .count();
        if kana > 1 && english < 2 {
            Self::Japanese
        } else if han > 0 && (english < 2 || chinese_grammar && han >= english) {
            Self::Chinese
        } else if let Some(script) =
            scripts().next_back().filter(|_| foreign > english && 3 * foreign > latin)
        {
            script
        } else if latin == 0 {
            Self::None
        } else {
            Self::of_latin(tokens, english)
        }
    }

    fn of_latin(tokens: &[Token], english: usize) -> Self {
        // "die", "con" and "la" do turn up in English, so a text with English grammar needs more than one.
        let uses = |words: &Lexicon| {
            tokens.iter().filter(|token| words.has(token.text) && !ENGLISH_GRAMMAR.has(token.text)).count()
        };
        let scores = LATIN_LANGUAGES.each_ref().map(uses);
        let best = scores.into_iter().max().unwrap_or(0);
        let accented =
            tokens.iter().filter(|token| token.kind == Kind::Word && !token.text.is_ascii()).count();
        if best + accented > english.max(1) {
            let fits = |bits: u8, &score: &usize| bits << 1 | u8::from(score == best);
            Self::OtherLatin(scores.iter().fold(0, fits))
        } else if english > 0 {
            Self::English
        } else {
            Self::Keywords
        }
    }

    fn is_latin(self) -> bool {
        matches!(self, Self::English | Self::Keywords | Self::OtherLatin(_))
    }
}

/// The script of a letter that is not Latin.
fn script(letter: char) -> Option<Language> {
    Some(match u32::from(letter) {
        0..0x370 | 0x1e00..0x1f00 | 0x2100..0x2500 => return None,
        0x3040..0x3100 | 0xff66..0xffa0 => Language::Japanese,
        0x1100..0x1200 | 0x3130..0x3190 | 0xac00..0xd7b0 => Language::Script(0xac00),
        0x400..0x530 => Language::Script(0x400),
        0x600..0x780 => Language::Script(0x600),
        other => Language::Script(other & !0x7f),
    })
}

type Form<'a> = Reading<'a, Language>;

pub(super) fn conflicts(question: &Form, phrasings: &[Form]) -> bool {
    use Language::{English, Keywords, None, OtherLatin};
    let known = || phrasings.iter().map(|form| *form.feature).filter(|&language| language != None);
    let spoken = known().any(|language| match (*question.feature, language) {
        (OtherLatin(ours), OtherLatin(theirs)) => ours & theirs != 0,
        (Keywords, theirs) => theirs.is_latin(),
        (ours, theirs) => ours == theirs,
    });
    // A phrasing such as "VIP" does not make a Chinese intent English.
    let is_keywords = *question.feature == English && known().all(|language| language == Keywords);
    !spoken && !is_keywords && *question.feature != None && known().next().is_some()
}
