//! Columns that line up on a terminal, in Chinese too.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::printable;

/// The first `text_columns` are set to the left, and the others to the right.
pub fn print(rows: &[Vec<String>], text_columns: usize) -> io::Result<()> {
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for row in rows {
        let cell = |(column, text): (usize, &String)| {
            let room = " ".repeat(widths[column] - text.width());
            if column < text_columns { format!("{text}{room}") } else { format!("{room}{text}") }
        };
        let line = row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ");
        writeln!(io::stdout(), "{}", printable(line.trim_end()))?;
    }
    Ok(())
}
