use std::cell::Cell;

use super::*;

fn passages(title: &str, text: &str) -> Vec<String> {
    split(&Document { title: title.into(), text: text.into() }, 60, &|text| text.chars().count())
}

#[test]
fn each_passage_carries_its_headings_and_none_crosses_one() {
    let text = "# Tea\n\n## Green\n\n80 degrees.\n\n```\n# not a heading\n```\n\n## Black\n\nBoiling.\n\n## Sold out";
    let expected = [
        "Tea > Green\n80 degrees.\n\n```\n# not a heading\n```",
        "Tea > Black\nBoiling.",
        "Tea\n## Sold out",
    ];
    assert_eq!(passages("Tea", text), expected);
    assert_eq!(passages("Tea", &format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
}

#[test]
fn ten_times_the_line_is_ten_times_the_work_and_none_of_it_is_lost() {
    for between in ["", " ", ". ", "。", " *a* "] {
        let work = |words: usize| {
            let text: String = (0..words).map(|number| format!("w{number:05}{between}")).collect();
            let counted = Cell::new(0);
            let passages = split(&Document { title: String::new(), text: text.clone() }, 60, &|text| {
                counted.set(counted.get() + text.len());
                text.chars().count()
            });
            assert!(passages.iter().all(|it| it.chars().count() <= 60));
            assert!(passages.concat().replace(' ', "") == text.replace(' ', ""), "{between:?}");
            counted.get()
        };
        let (short, long) = (work(1_000), work(10_000));
        assert!(long <= 12 * short, "{between:?}: {short} bytes were counted, then {long}");
    }
}

#[test]
fn a_long_section_is_cut_where_it_would_be_in_one_piece() {
    let text: String = (0..600)
        .map(|number| format!("Tea {number} is sold{}", [". ", " out.\n\n", ".\n"][number % 3]))
        .collect();
    assert_eq!(passages("", &text), MarkdownSplitter::new(60).chunks(&text).collect::<Vec<_>>());
}

#[test]
fn a_very_long_heading_is_text_and_is_split_once() {
    let heading: String = (0..500).map(|number| format!("w{number} ")).collect();
    let passages = passages("", &format!("# {heading}\n## Green\nMild.\n## Black\nStrong."));
    assert!(passages.concat().contains("w499"));
    assert_eq!(passages[passages.len() - 2..], ["Green\nMild.", "Black\nStrong."]);
}

#[test]
fn an_embedded_file_is_no_text() {
    let data: String = (0..8_000).map(|number| format!("{number:04}+")).collect();
    let wrapped = data.replace("0+", "0+\n").replacen('\n', "", 1);
    for (text, expected) in [
        (format!("Pour. ![The pot](data:image/png;base64,{data}) Wait."), "Pour. The pot Wait."),
        (format!("Pour.\n\n![](data:image/png;base64,{data})"), "Pour."),
        (format!("Pour. ![][pot]\n\n[pot]: <data:image/png;base64,{data}>"), "Pour."),
        (format!("[![Pot](DATA:image/svg+xml,%3Csvg{data})](/pot)"), "[Pot](/pot)"),
        (format!("The [menu](data:application/pdf;base64,{data})."), "The menu."),
        (format!("<img src='data:image/png;base64,{data}'>"), "<img src='data:image/png;base64,'>"),
        (
            format!("url(data:font/ttf;base64,{})", wrapped.replace("7990+\n", "7990+")),
            "url(data:font/ttf;base64,)",
        ),
        ("Send `data:text/plain;base64,SGk=`.".into(), "Send `data:text/plain;base64,SGk=`."),
    ] {
        assert_eq!(passages("", &text), [expected]);
    }
}

#[test]
fn long_chinese_text_is_cut_at_sentences_and_none_of_it_is_lost() {
    let text: String = (0..30).map(|number| format!("第{number}种茶满九十九元包邮。")).collect();
    let passages = passages("", &text);
    assert!(passages.len() > 5 && passages.iter().all(|it| it.chars().count() <= 60 && it.ends_with('。')));
    assert_eq!(passages.concat(), text);
}

#[test]
fn each_passage_of_a_long_table_has_its_column_names() {
    let rows: String = (0..20).map(|number| format!("| Part {number} | {number}.5 |\n")).collect();
    let passages = passages(
        "Parts",
        &format!("All of these are in stock.\n\n| Part | Price |\n|:-----|-----:|\n{rows}\nAfter."),
    );
    let (before, table, after) =
        (&passages[0], &passages[1..passages.len() - 1], &passages[passages.len() - 1]);
    assert_eq!((&**before, &**after), ("Parts\nAll of these are in stock.", "Parts\nAfter."));
    assert!(table.iter().all(|it| it.chars().count() <= 60));
    let bodies = table.iter().map(|it| it.strip_prefix("Parts\n| Part | Price |\n|-|-|\n").unwrap());
    assert_eq!(Vec::from_iter(bodies).join("\n"), rows.trim());
}

#[test]
fn a_row_too_long_for_a_passage_is_cut_by_cells_that_keep_their_names() {
    let text = "| Plan | Cover | Fee | Notes |\n|-|-|-|-|\n| Gold | Theft, fire and water | | \
                Claims go to the desk. Keep the receipt. Allow a week. |";
    let expected = [
        "Plan: Gold\nCover: Theft, fire and water",
        "Plan: Gold\nNotes: Claims go to the desk. Keep the receipt.",
        "Plan: Gold\nNotes: Allow a week.",
    ];
    assert_eq!(passages("", text), expected);
}

#[test]
fn each_passage_of_a_long_table_has_its_caption_and_its_group() {
    let text = "By air.\n\nAbroad\n\n| Kg | Fee |\n|-|-|\n| Europe | |\n| 1 | 5 |\n| 2 | 6 |\n| 3 | 7 |\n| Asia | |\n| 1 | 9 |";
    let expected = [
        "By air.",
        "Abroad\nEurope\n| Kg | Fee |\n|-|-|\n| 1 | 5 |\n| 2 | 6 |",
        "Abroad\nEurope\n| Kg | Fee |\n|-|-|\n| 3 | 7 |",
        "Abroad\nAsia\n| Kg | Fee |\n|-|-|\n| 1 | 9 |",
    ];
    assert_eq!(passages("", text), expected);
}
