//! FAQ files that are text.

use std::fs;

use askonce_files::{ReadOptions, read_faqs};
use serde_json::json;

use crate::{brief, faqs, file, sample, samples};

#[test]
fn every_sample_gives_the_same_faqs() {
    let expected = [
        "怎么申请退款 / 退款流程是什么 = 在“我的订单”里点“申请退款”，1–3 个工作日到账。",
        "运费怎么算 = 满 99 元包邮；\n不满 99 元收 8 元运费。",
        "What are your opening hours? / When are you open? = Monday to Friday, 9:00-18:00; closed on \"bank holidays\".",
        "客服电话是多少 = +86 400 000 0000",
    ];
    let paths: Vec<_> = fs::read_dir(samples("faqs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 10);
    for path in paths {
        assert_eq!(brief(fs::read(&path).unwrap()), expected, "{path:?}");
    }
}

#[test]
fn the_usual_ways_of_saving_change_nothing() {
    let clean = String::from_utf8(sample("faqs", "clean.csv")).unwrap();
    let (header, rows) = clean.split_once('\n').unwrap();
    for variant in [
        clean.replace("\r\n", "\n").replace('\n', "\r\n"),
        clean.replace("\r\n", "\n").replace('\n', "\r"),
        format!("\u{feff}sep=,\r\n{clean}"),
        format!("Our FAQ; December\n\nBy,Ann\n{clean}\n,\n"),
        format!("*QUESTION (required) , Ａｎｓｗｅｒ：\n{rows}"),
        format!("{clean}{header}\n{rows}"),
        rows.to_owned(),
    ] {
        assert_eq!(brief(&variant), brief(&clean), "{variant}");
    }
}

#[test]
fn other_products_forms_are_read() {
    for text in [
        "分段标题（选填）,分段内容（必填，问题答案））,问题（选填，单元格内一行一个）\nMoney,Three days,\"Refund?\nMoney back?\"\nHours?,Nine,\n",
        "Section title (optional),\"Section content (required, question answer)\",\"Question (optional, one per line)\"\n,Three days,\"Refund?\nMoney back?\"\n,Nine,Hours?\n",
        "Refund?\tThree days\nMoney back?\tThree days\nHours?\tNine\n",
        "Similar question 1,Question,Answer,Similar question 2\nMoney back?,Refund?,Three days\n,Hours?,Nine\n",
        "问题,答案,相似问\n,Three days,Refund?；Money back?\nHours?,Nine\n",
        "sep=|\nq|a\nRefund?|Three days\nMoney back?|Three\u{a0}days\nHours?|Nine\n",
        "{\"questions\": [\"Refund?\", \"Money back?\"], \"answer\": \"Three days\"}\n\n{\"Question\": \"Hours?\", \"ANSWER\": \" Nine\"}",
        "[{\"q\": [\"Refund?\", \"Money back?\"], \"a\": \"Three days\"},\n {\"q\": \"Hours?\", \"a\": \"Nine\"}]",
    ] {
        assert_eq!(brief(text), ["Refund? / Money back? = Three days", "Hours? = Nine"], "{text}");
    }
}

#[test]
fn small_files_are_read_in_their_own_encoding() {
    for (encoding, question, answer) in [
        (encoding_rs::GBK, "运费怎么算", "满 99 元包邮"),
        (encoding_rs::GB18030, "运费怎么算😀", "满 99 元包邮𠮷"),
        (encoding_rs::BIG5, "運費怎麼算", "滿 99 元免運"),
        (encoding_rs::WINDOWS_1252, "Price?", "£5"),
        (encoding_rs::WINDOWS_1252, "What’s the fee at the café?", "€5 – “all in”"),
    ] {
        let text = format!("question,answer\n{question},{answer}\n");
        assert_eq!(brief(encoding.encode(&text).0), [format!("{question} = {answer}")]);
        let big_endian: Vec<u8> =
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(brief(big_endian), brief(&text));
    }
}

#[test]
fn a_named_encoding_is_obeyed() {
    let bytes: Vec<u8> = "q,a\n运费,八元\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let read =
        |name: &str| read_faqs(&bytes, ReadOptions { encoding: name.parse().ok(), ..ReadOptions::default() });
    assert_eq!(read("utf-16le").unwrap().faqs[0].faq.answer, "八元");
    assert!(read("utf-8").unwrap_err().to_string().starts_with("line 1 holds a NUL"));
}

#[test]
fn optional_columns_are_read_and_rows_of_one_id_share_them() {
    let text = "ID,Question,Answer,Action,Exact only,Valid from,valid_until,only_for\n\
        a,Sale?,Yes\nb,Abroad?,Yes\na,Discount?,Yes,banner,是,2026/12/1 9:00,2026年12月31日,plan=gold|platinum\n";
    let expected = json!([
        {"id": "a", "questions": ["Sale?", "Discount?"], "answer": "Yes", "action": "banner", "exact_only": true,
         "valid_from": "2026-12-01T09:00:00", "valid_until": "2026-12-31", "only_for": {"plan": ["gold", "platinum"]}},
        {"id": "b", "questions": ["Abroad?"], "answer": "Yes"},
    ]);
    assert_eq!(json!(faqs(text)), expected);
}

#[test]
fn a_date_with_one_reading_is_taken_however_it_is_spelled() {
    let until = |date: &str| {
        faqs(format!("q\ta\tvalid_until\nSale?\tYes\t{date}"))[0].valid_until.unwrap().to_string()
    };
    for date in ["31.12.2026", "12/31/2026", "20261231", "31 Dec 2026", "December 31, 2026"] {
        assert_eq!(until(date), "2026-12-31");
    }
    assert_eq!(until("12/31/2026 6:30 PM"), "2026-12-31T18:30:00");
}

#[test]
fn a_missing_column_keeps_what_is_stored_and_an_empty_cell_clears_it() {
    let stored = &faqs("id,q,a,action,only_for\n7,Sale?,Yes,banner,plan=gold\n")[0];
    let expected = json!({"id": "7", "questions": ["Sale?"], "answer": "No", "only_for": {"plan": ["gold"]}});
    for update in ["q,a,action\nSale?,No\n", r#"{"question": "Sale?", "answer": "No", "action": null}"#] {
        assert_eq!(json!(file(update).faqs[0].over(stored)), expected);
    }
}

#[test]
fn a_column_that_is_not_imported_is_named() {
    assert_eq!(
        file("q,a,only_four\nSale?,Yes,plan=gold\n").warnings,
        ["the column \"only_four\" is not imported"]
    );
}
