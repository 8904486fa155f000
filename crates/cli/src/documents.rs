//! How a Markdown or text file becomes a document.

use std::path::Path;

use anyhow::Result;
use askonce_core::{knowledge::Document, names::DocumentId};

/// The id is the file's name without its extension. The title is the heading that opens the text, or the id.
pub fn from_file(path: &Path, text: &str) -> Result<(DocumentId, Document)> {
    let id: DocumentId = path.file_stem().unwrap_or_default().to_string_lossy().parse()?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let heading = text.trim_start().lines().next().and_then(|line| line.strip_prefix("# "));
    let title = heading.map_or(id.as_str(), str::trim).to_owned();
    Ok((id, Document { title, text: text.to_owned() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_opening_heading_is_the_title() {
        let (id, document) =
            from_file(Path::new("docs/运费.md"), "\u{feff}\r\n# 配送说明\r\n满 99 包邮").unwrap();
        assert_eq!((id.as_str(), &*document.title), ("运费", "配送说明"));
        assert_eq!(document.text, "\r\n# 配送说明\r\n满 99 包邮");
    }

    #[test]
    fn a_later_heading_is_not() {
        let (_, document) = from_file(Path::new("returns.txt"), "Run this:\n# as root").unwrap();
        assert_eq!(document.title, "returns");
    }
}
