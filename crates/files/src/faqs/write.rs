//! FAQs as files that import back.

use std::str::FromStr;

use askonce_core::knowledge::Faq;
use rust_xlsxwriter::{Workbook, XlsxError};
use serde_json::json;

use crate::spreadsheet::{CsvWriter, escape_typed_cell};

const COLUMNS: [&str; 8] =
    ["id", "question", "answer", "action", "exact_only", "valid_from", "valid_until", "only_for"];
/// In characters.
const WIDTHS: [u8; 8] = [20, 45, 80, 12, 12, 20, 20, 25];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Xlsx,
    Jsonl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the format must be csv, xlsx or jsonl")]
pub struct UnknownFormat;

#[derive(Debug, thiserror::Error)]
#[error("the FAQs do not fit in a workbook ({0}); export them as jsonl")]
pub struct WriteError(XlsxError);

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Xlsx => "xlsx",
            Self::Jsonl => "jsonl",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            Self::Jsonl => "application/x-ndjson",
        }
    }
}

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        let formats = [Self::Csv, Self::Xlsx, Self::Jsonl];
        formats.into_iter().find(|format| format.extension().eq_ignore_ascii_case(name)).ok_or(UnknownFormat)
    }
}

/// Every column is written, filled or not, so that importing the file also undoes what was set since.
pub fn write_faqs(faqs: &[Faq], format: Format) -> Result<Vec<u8>, WriteError> {
    match format {
        Format::Csv => {
            let mut writer = CsvWriter::new(COLUMNS);
            rows(faqs).for_each(|row| writer.row(row));
            Ok(writer.finish())
        }
        Format::Xlsx => workbook(faqs).map_err(WriteError),
        Format::Jsonl => Ok(faqs.iter().map(line).collect::<String>().into_bytes()),
    }
}

fn line(faq: &Faq) -> String {
    let Faq { id, questions, answer, action, exact_only, valid_from, valid_until, only_for } = faq;
    let object = json!({
        "id": id, "questions": questions, "answer": answer, "action": action, "exact_only": exact_only,
        "valid_from": valid_from, "valid_until": valid_until, "only_for": only_for,
    });
    format!("{object}\n")
}

/// One for each phrasing.
fn rows(faqs: &[Faq]) -> impl Iterator<Item = [String; 8]> {
    fn text(value: &Option<impl ToString>) -> String {
        value.as_ref().map(ToString::to_string).unwrap_or_default()
    }
    faqs.iter().flat_map(
        |Faq { id, questions, answer, action, exact_only, valid_from, valid_until, only_for }| {
            questions.iter().map(move |question| {
                [
                    text(id),
                    question.text().to_owned(),
                    answer.clone(),
                    text(action),
                    exact_only.to_string(),
                    text(valid_from),
                    text(valid_until),
                    only_for.to_string(),
                ]
            })
        },
    )
}

fn workbook(faqs: &[Faq]) -> Result<Vec<u8>, XlsxError> {
    // The quote prefix keeps `=1+1` text even after someone edits the cell.
    let text = rust_xlsxwriter::Format::new().set_quote_prefix().set_text_wrap();
    let bold = rust_xlsxwriter::Format::new().set_bold();
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("FAQ")?.set_freeze_panes(1, 0)?;
    for (column, (name, width)) in (0..).zip(COLUMNS.into_iter().zip(WIDTHS)) {
        sheet.set_column_width(column, width)?.write_string_with_format(0, column, name, &bold)?;
    }
    for (row, cells) in (1..).zip(rows(faqs)) {
        for (column, cell) in (0..).zip(cells).filter(|(_, cell)| !cell.is_empty()) {
            sheet.write_string_with_format(row, column, escape_typed_cell(&cell), &text)?;
        }
    }
    workbook.save_to_buffer()
}
