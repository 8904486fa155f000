//! Gives each input to every parser of files and of text. `scripts/fuzz` runs it.

#![no_main]

use std::sync::LazyLock;

use askonce_core::{
    cache_control::CacheControl, chat::ChatBody, knowledge::Faq, money::Amount, privacy::Detector,
    question::Question, settings::Settings, small_talk::is_small_talk, text::Wording, turns::is_follow_up,
};
use askonce_files::{ReadOptions, read_document, read_faqs};

static DETECTOR: LazyLock<Detector> = LazyLock::new(|| Detector::new(&[]).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(file) = read_faqs(bytes, ReadOptions::default()) {
        assert!(file.faqs.iter().all(|it| it.faq.fault().is_none()));
    }
    for name in ["a.md", "a.html", "a.docx", "a.pdf"] {
        let _ = read_document(bytes, name, ReadOptions::default());
    }
    if let Ok(text) = str::from_utf8(bytes) {
        read_question(text);
        read_json(text);
        let _ = (CacheControl::default().with(text), serde_json::from_value::<Amount>(text.into()));
    }
});

fn read_question(text: &str) {
    let _ = (Question::new(text), Wording::of(text), is_follow_up(text), is_small_talk(text));
    assert!(DETECTOR.find(text).into_iter().all(|detail| text.get(detail.range).is_some()));
    let _ = (DETECTOR.mask(text), DETECTOR.strip(text), DETECTOR.answer_is_private(text, &[text]));
}

fn read_json(text: &str) {
    let _ =
        (serde_json::from_str::<Settings>(text), serde_json::from_str::<Faq>(text).map(|faq| faq.fault()));
    if let Ok(Ok(body)) = serde_json::from_str(text).map(ChatBody::new) {
        let _ = (body.admit(""), body.as_first_turn(&Question::new("How much is it?").unwrap()));
    }
}
