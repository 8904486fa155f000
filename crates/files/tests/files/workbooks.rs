//! xlsx files.

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet, XlsxError};

use crate::{assert_refused, brief, faqs, file};

type Outcome = Result<(), XlsxError>;

/// With a sheet named FAQ that has this header.
fn workbook(header: &[&str], fill: impl FnOnce(&mut Worksheet) -> Outcome) -> Workbook {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet().set_name("FAQ").unwrap().write_row(0, 0, header.to_vec()).unwrap())
        .unwrap();
    workbook
}

fn saved(mut workbook: Workbook) -> Vec<u8> {
    workbook.save_to_buffer().unwrap()
}

#[test]
fn numbers_and_dates_are_read_as_shown() {
    let custom = |code| Format::new().set_num_format(code);
    let built_in = |index| Format::new().set_num_format_index(index);
    let cells = [
        (8_613_800_138_000.0, Format::new(), "8613800138000"),
        (0.1 + 0.2, Format::new(), "0.3"),
        (0.15, built_in(9), "15%"),
        (1234.5, custom("\"¥\"#,##0.00"), "¥1,234.50"),
        (501.0, custom("00000"), "00501"),
        (46_387.0, built_in(14), "2026-12-31"),
        (46_386.0, built_in(31), "2026-12-30"),
        (46_387.0, custom("yyyy\"年\"m\"月\"d\"日\""), "2026年12月31日"),
        (0.375, built_in(20), "9:00"),
    ];
    let bytes = saved(workbook(&["q", "a"], |sheet| {
        for (row, (number, format, _)) in (1..).zip(&cells) {
            sheet.write(row, 0, row)?.write_with_format(row, 1, *number, format)?;
        }
        Ok(())
    }));
    let answers: Vec<_> = faqs(bytes).into_iter().map(|faq| faq.answer).collect();
    assert_eq!(answers, cells.map(|(_, _, shown)| shown));
}

#[test]
fn a_date_cell_gives_its_value_whatever_it_shows() {
    let bytes = saved(workbook(&["q", "a", "valid_from", "valid_until", "exact_only"], |sheet| {
        let day = ExcelDateTime::from_ymd(2026, 1, 2)?;
        sheet.write_row(1, 0, ["Sale?", "Yes"])?.write(1, 4, true)?;
        sheet.write_with_format(
            1,
            2,
            day.clone().and_hms(9, 30, 0)?,
            &Format::new().set_num_format_index(22),
        )?;
        sheet.write_with_format(1, 3, day, &Format::new().set_num_format("d/m/yy")).map(drop)
    }));
    let faq = &faqs(bytes)[0];
    assert_eq!(faq.valid_from, "2026-01-02T09:30".parse().ok());
    assert_eq!(faq.valid_until, "2026-01-02".parse().ok());
    assert!(faq.exact_only);
}

#[test]
fn headings_notes_and_hidden_sheets_are_passed_over() -> Outcome {
    let mut workbook = workbook(&["q", "a"], |sheet| {
        sheet
            .merge_range(1, 0, 1, 1, "Delivery", &Format::new())?
            .write_row(2, 0, ["Abroad?", "Yes"])
            .map(drop)
    });
    workbook.add_worksheet().set_name("Notes")?.write(0, 0, "Fill in one question a row.")?;
    workbook.add_worksheet().set_name("Old")?.set_hidden(true).write_row(0, 0, ["Abroad?", "No"])?;
    workbook.add_worksheet().write_row(0, 0, ["Hours?", "Nine"])?;
    workbook.add_worksheet();
    let bytes = saved(workbook);
    assert_eq!(brief(&bytes), ["Abroad? = Yes", "Hours? = Nine"]);
    assert_eq!(file(&bytes).warnings.len(), 3);
    Ok(())
}

#[test]
fn a_fault_names_its_sheet() {
    let failed = workbook(&["q", "a"], |sheet| {
        sheet.write(4, 0, "Price?")?.write(4, 1, Formula::new("=NA()").set_result("#N/A")).map(drop)
    });
    assert_refused(saved(failed), "sheet \"FAQ\", row 5: a formula gives #N/A");
    assert_refused(saved(workbook(&["name", "price"], |_| Ok(()))), "sheet \"FAQ\", row 1: no row names");
}

#[test]
fn a_range_of_the_whole_sheet_costs_nothing() {
    let bytes = saved(workbook(&["q", "a"], |sheet| {
        sheet
            .write_row(1_048_574, 0, ["Hours?", "Nine"])?
            .write_blank(1_048_575, 16_383, &Format::new().set_bold())
            .map(drop)
    }));
    assert_eq!(brief(bytes), ["Hours? = Nine"]);
}

#[test]
fn cells_far_to_the_right_count_towards_the_limit() {
    let bytes =
        saved(workbook(&["q", "a"], |sheet| sheet.write_column(1, 2_000, vec!["x"; 5_000]).map(drop)));
    assert_refused(bytes, "bytes when unpacked");
}
