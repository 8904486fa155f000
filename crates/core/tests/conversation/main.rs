//! Privacy and turns. Every example here is model-labelled.

mod privacy;
mod turns;

/// Checks texts parted by `|`, and reports all that fail.
fn check(texts: &str, holds: impl Fn(&str) -> bool) {
    let failed: Vec<&str> = texts.split('|').map(str::trim).filter(|text| !holds(text)).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}
