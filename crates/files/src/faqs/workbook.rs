//! The sheets of an xlsx file, as the user sees them.

use std::{collections::BTreeMap, io::Cursor};

use askonce_core::conditions::LocalTime;
use calamine::{DataRef, ExcelDateTime, NumberFormat, Reader, SheetType, SheetVisible, Xlsx};
use jiff::{Unit, civil::DateTime};
use ssfmt::{DateSystem, FormatOptions};

use super::{
    collector::Collector,
    dates,
    row::{Cell, Kind, Row},
    table,
};
use crate::{
    ReadError,
    archive::Archive,
    error::damaged,
    limits::{COLUMNS, ROWS, UNPACKED_BYTES},
    spreadsheet::read_cell,
};

pub(super) fn read(bytes: &[u8], collector: &mut Collector) -> Result<(), ReadError> {
    if !Archive::open(bytes)?.has("xl/workbook.xml") {
        return Err(ReadError::Unsupported(
            "the file is an archive but no xlsx workbook; save it as xlsx or CSV",
        ));
    }
    let mut workbook = Workbook { xlsx: Xlsx::new(Cursor::new(bytes)).map_err(damaged)?, spent: 0 };
    let mut sheets = workbook.xlsx.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    for sheet in &sheets {
        if sheet.visible != SheetVisible::Visible {
            collector.warn(format!("the sheet {:?} is hidden and was left out", sheet.name));
            continue;
        }
        let rows = workbook.rows(&sheet.name)?;
        if sheets.len() > 1 && !rows.is_empty() && rows.values().all(|row| row.filled() < 2) {
            collector.warn(format!("the sheet {:?} holds no table and was left out", sheet.name));
            continue;
        }
        table::read(Some(sheet.name.as_str().into()), rows.into_values().map(Ok), collector)?;
    }
    Ok(())
}

struct Workbook<'a> {
    xlsx: Xlsx<Cursor<&'a [u8]>>,
    /// Bytes of cells. One shared string or merged cell can fill a whole sheet.
    spent: usize,
}

impl Workbook<'_> {
    /// Goes by the cells that are there, never by the range that the sheet declares.
    fn rows(&mut self, sheet: &str) -> Result<BTreeMap<u32, Row>, ReadError> {
        let merges = self.xlsx.merge_cells_by_sheet_name(sheet).map_err(damaged)?;
        let date_system =
            if self.xlsx.has_1904_epoch() { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let options = FormatOptions { date_system, ..FormatOptions::default() };
        let mut reader = self.xlsx.worksheet_cells_reader(sheet).map_err(damaged)?;
        let mut rows = BTreeMap::new();
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
            let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
            let (seen, (row, column)) = (seen(cell.get_value(), format, &options), cell.get_position());
            if !seen.is_empty() {
                let row = rows.entry(row).or_insert(Row { number: row as usize + 1, ..Row::default() });
                put(row, column as usize, seen, &mut self.spent)?;
                ROWS.check(rows.len())?;
            }
        }
        for merge in merges.iter().filter(|merge| merge.start.0 <= merge.end.0) {
            let ((top, left), (bottom, right)) = (merge.start, merge.end);
            let cell = rows.get(&top).and_then(|row| row.cells.get(left as usize));
            let Some(cell) = cell.filter(|cell| !cell.is_empty()).cloned() else { continue };
            for (_, row) in rows.range_mut(top..=bottom) {
                put(row, left as usize, cell.clone(), &mut self.spent)?;
                row.merged = left as usize..right as usize + 1;
            }
        }
        Ok(rows)
    }
}

fn put(row: &mut Row, column: usize, cell: Cell, spent: &mut usize) -> Result<(), ReadError> {
    COLUMNS.check(column + 1)?;
    let added = (column + 1).saturating_sub(row.cells.len());
    *spent += cell.text.len() + added.max(1) * size_of::<Cell>();
    UNPACKED_BYTES.check(*spent)?;
    row.cells.resize(row.cells.len() + added, Cell::default());
    row.cells[column] = cell;
    Ok(())
}

fn seen(value: &DataRef, format: Option<&NumberFormat>, options: &FormatOptions) -> Cell {
    let code = format
        .map(|format| format.format_code.as_str())
        .filter(|code| !code.eq_ignore_ascii_case("general") && *code != "@");
    let formatted =
        |number: f64, code: Option<&str>| Some(ssfmt::format(number, code?, options).ok()?.trim().to_owned());
    let number = |number: f64| Cell::text(formatted(number, code).unwrap_or_else(|| in_full(number)));
    match value {
        DataRef::Empty => Cell::default(),
        DataRef::String(text) | DataRef::DurationIso(text) => Cell::text(read_cell(text)),
        DataRef::SharedString(text) => Cell::text(read_cell(text)),
        DataRef::Bool(yes) => Cell::text(if *yes { "TRUE" } else { "FALSE" }.into()),
        DataRef::Error(error) => Cell { text: error.to_string(), kind: Kind::Failed },
        DataRef::Int(whole) => number(*whole as f64),
        DataRef::Float(float) => number(*float),
        DataRef::DateTimeIso(text) => {
            Cell { text: text.clone(), kind: dates::parse(text).map_or(Kind::Text, Kind::Date) }
        }
        DataRef::DateTime(serial) => {
            // Excel shows these two as the reader's country does, and a customer could misread 1/2/26.
            let code = code.filter(|_| !matches!(format.and_then(|format| format.format_id), Some(14 | 22)));
            let shows_time = format.is_some_and(|format| format.format_code.contains(':'));
            let time = local_time(serial, shows_time);
            let plain = match time {
                Some(LocalTime::Day(_)) => "yyyy-mm-dd",
                Some(LocalTime::At(_)) => "yyyy-mm-dd hh:mm",
                None => "h:mm",
            };
            let text = formatted(serial.as_f64(), code).or_else(|| formatted(serial.as_f64(), Some(plain)));
            Cell {
                text: text.unwrap_or_else(|| in_full(serial.as_f64())),
                kind: time.map_or(Kind::Text, Kind::Date),
            }
        }
    }
}

/// To Excel's 15 digits, and with no exponent, since a long number is a telephone or an account.
fn in_full(number: f64) -> String {
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

/// None for a duration or a time of day.
fn local_time(serial: &ExcelDateTime, shows_time: bool) -> Option<LocalTime> {
    if serial.is_duration() || serial.as_f64() < 1.0 {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(u8::cast_signed);
    let time =
        DateTime::new(year.cast_signed(), month, day, hour, minute, second, i32::from(milli) * 1_000_000);
    let time = time.ok()?.round(Unit::Second).ok()?;
    Some(if shows_time || time != time.start_of_day() {
        LocalTime::At(time)
    } else {
        LocalTime::Day(time.date())
    })
}
