//! FAQ files. Each format gives rows, each row an FAQ, and the collector joins those that are one.

mod collector;
mod dates;
mod delimited;
mod field;
mod file;
mod header;
mod json;
mod row;
mod table;
mod workbook;
mod write;

use self::collector::Collector;
pub use self::{
    file::{FaqFile, FileFaq},
    write::{Format, UnknownFormat, WriteError, write_faqs},
};
use crate::{
    ReadError, ReadOptions,
    archive::{is_old_office, is_zip},
    error::without_panic,
    limits::BYTES,
    text::decode,
};

/// Reads xlsx, JSON lines, or text delimited by commas, tabs or semicolons, whichever the bytes are.
pub fn read_faqs(bytes: &[u8], options: ReadOptions) -> Result<FaqFile, ReadError> {
    BYTES.check(bytes.len())?;
    if is_old_office(bytes) {
        return Err(ReadError::Unsupported(
            "the file is in the old xls format or has a password; save it as xlsx without one",
        ));
    }
    let mut collector = Collector::default();
    let mut encoding = None;
    if is_zip(bytes) {
        without_panic(|| workbook::read(bytes, &mut collector))?;
    } else {
        let (text, used) = decode(bytes, options.encoding)?;
        encoding = Some(used);
        let read = if json::is_json(&text) { json::read } else { delimited::read };
        read(&text, &mut collector)?;
    }
    let (faqs, warnings) = collector.finish(options.two_answers)?;
    Ok(FaqFile { faqs, warnings, encoding })
}
