//! Load and faults. `scripts/scenarios` runs these at full size, and prints the figures that the docs give.

mod bumps;
mod faults;
mod interleaving;
mod ledger;
mod limits;
mod outage;
mod policy;
mod stampede;
mod streams;
mod visitors;

use crate::harness::*;

/// Questions that differ in their number, and so never share an answer.
fn numbered(number: usize) -> String {
    format!("What does the gift box number {number} contain?")
}

fn number_after(text: &str, word: &str) -> Option<usize> {
    text.split_once(word)?.1.split_whitespace().next()?.parse().ok()
}

/// Gives `/v1/ask` something to answer [`numbered`] questions from.
async fn stock_gift_boxes(gateway: &Gateway) {
    gateway.put_document("default", "boxes", "Gift boxes", "Each gift box contains three teas.").await;
}

/// A machine that is busy with other tests may need longer than the product's own deadline.
fn use_real_deadline_at_full_size(site: &mut Site) {
    site.set("cache.tier_deadline", sized("2s", "800ms"));
}
