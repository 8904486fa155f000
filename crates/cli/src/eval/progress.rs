//! Shows how far a long step has come.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Drawn on a terminal only.
pub fn progress_bar(doing: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {human_pos}/{human_len} {eta:>4}");
    ProgressBar::new(length as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}
