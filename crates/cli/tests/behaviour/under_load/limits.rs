//! No file, body or client can take the gateway's memory, time or connections.

#![cfg(target_os = "linux")]

use std::{
    fs,
    io::{Cursor, Write},
};

use askonce_files::{Format, ReadOptions, Reader, read_faqs, write_faqs};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{harness::*, shop::*};

scenarios!(
    embedded: what_is_too_large_is_refused_before_it_is_built,
    reading_ends_when_nobody_waits_for_it,
    clients_that_stall_lose_their_connections,
);

const DOCUMENTS: &str = "/admin/kbs/default/documents";

async fn what_is_too_large_is_refused_before_it_is_built(site: Site) {
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    let peak = || gateway.process.megabytes("VmHWM").unwrap();
    let before = peak();
    let post = |path: &str, body: &str| gateway.request("POST", path).body(body);

    let zeros = "0,".repeat(4_000_000);
    for (path, field) in [
        ("/v1/ask", "context"),
        ("/v1/chat/completions", "messages"),
        ("/v1/embeddings", "input"),
        ("/v1/visitor-tokens", "context"),
        ("/admin/kbs/default/faqs", "questions"),
    ] {
        let reply = post(path, &format!(r#"{{"question": "a\",[", "{field}": {{"a": [{zeros}0]}}}}"#)).await;
        reply.refused(400, "values").has("/error/param", field);
    }
    let quoted = gateway.ask(RESET.first).with("stream", "y".repeat(1 << 20)).await;
    quoted.refused(400, "expected a boolean").check(quoted.raw.len() < 2_000, "a short message");

    let empty = format!("[{}{{}}]", r#"{"q":""},"#.repeat(1_000_000));
    post("/admin/kbs/default/faqs/import", &empty).await.refused(400, "item 1: the question is empty");
    let fonts: String = (0..8_000).map(|n| format!("<p><font color=#{n:06}>x")).collect();
    for page in [fonts, "<div>".repeat(100_000)] {
        post(&format!("{DOCUMENTS}?name=a.html"), &page).await.refused(400, "inside one another");
    }
    assert!(peak() - before < 150.0, "the peak rose from {before} MB to {} MB", peak());

    // Commas in a text are no values.
    gateway.chat(RESET.first).with("user", ",".repeat(200_000)).await.ok();
    let picture: String = (0..8_000).map(|n| format!("{n:04}+")).collect();
    let page = format!("Warm the pot.\n\n![The pot](data:image/png;base64,{picture})");
    post(&format!("{DOCUMENTS}?name=pot.md"), &page).await.has("/passages", 1);
}

/// Each of twelve forms draws the next one twenty times.
fn endless_pdf() -> String {
    let stream = |entries: &str, drawn: &str| {
        format!("<<{entries} /Length {}>>\nstream\n{drawn}\nendstream", drawn.len())
    };
    let mut objects = vec![
        "<</Type /Catalog /Pages 2 0 R>>".to_owned(),
        "<</Type /Pages /Kids [3 0 R] /Count 1>>".to_owned(),
        "<</Type /Page /Parent 2 0 R /MediaBox [0 0 99 99] /Contents 4 0 R /Resources <</XObject <</F 5 0 R>>>>>>"
            .to_owned(),
        stream("", "/F Do"),
    ];
    let form = "/Type /XObject /Subtype /Form /BBox [0 0 99 99]";
    objects.extend((6..18).map(|next| {
        stream(&format!("{form} /Resources <</XObject <</F {next} 0 R>>>>"), &"/F Do ".repeat(20))
    }));
    objects.push(stream(form, "0 0 9 9 re f"));
    let (mut pdf, mut table) = ("%PDF-1.7\n".to_owned(), String::new());
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, pdf.len());
    format!(
        "{pdf}xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<</Size {size} /Root 1 0 R>>\nstartxref\n{start}\n%%EOF"
    )
}

/// The parent of a process that is still running.
fn parent_of(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| *state != "Z").and(fields.next())?.parse().ok()
}

fn reader_of(gateway: &Gateway) -> Option<u32> {
    let mut all = fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
    all.find(|process| parent_of(*process) == Some(gateway.process.id()))
}

async fn send(gateway: &Gateway, request: &str) -> TcpStream {
    let mut connection = TcpStream::connect(gateway.process.address()).await.unwrap();
    connection.write_all(request.as_bytes()).await.unwrap();
    connection
}

async fn reading_ends_when_nobody_waits_for_it(site: Site) {
    let (gateway, pdf) = (site.start().await, endless_pdf());
    let request = format!(
        "POST {DOCUMENTS}?name=a.pdf HTTP/1.1\r\nhost: shop\r\nauthorization: Bearer {ADMIN_KEY}\r\n\
         content-length: {}\r\n\r\n{pdf}",
        pdf.len()
    );
    let begin = async || {
        let client = send(&gateway, &request).await;
        until("the file is being read", async || reader_of(&gateway).is_some()).await;
        (client, reader_of(&gateway).unwrap())
    };
    // More than are read at once, so each must have given its place back.
    for _ in 0..5 {
        let (client, reader) = begin().await;
        drop(client);
        until("the reader has ended", async || parent_of(reader).is_none()).await;
    }
    gateway.import("default", FAQS).await;

    let (_client, reader) = begin().await;
    gateway.kill().await;
    until("the orphan has ended", async || parent_of(reader).is_none()).await;
}

async fn clients_that_stall_lose_their_connections(mut site: Site) {
    site.set("server.max_connections", 2);
    site.set("server.body_timeout", "1s");
    site.set("server.header_timeout", "1h");
    let gateway = site.start().await;
    // The replies are several times what the sockets between them can hold.
    let never_read = "GET /openapi.json HTTP/1.1\r\nhost: shop\r\n\r\n".repeat(500);
    let never_sent = "POST /console/sign-in HTTP/1.1\r\nhost: shop\r\n\
        content-type: application/x-www-form-urlencoded\r\ncontent-length: 99\r\n\r\nkey=";
    for request in [&never_read, never_sent] {
        let _stalled = (send(&gateway, request).await, send(&gateway, request).await);
        gateway.get("/healthz").header("connection", "close").await.ok();
    }

    // A reply that waits for the model is not the client's doing.
    let gate = Gate::new();
    site.provider.always(Behaviour::text("One moment, here it is.").held_after(2, &gate));
    let mut stream = gateway.chat(STEEP.first).streamed().open().await;
    stream.read_until("One moment").await;
    let _stalled = send(&gateway, &never_read).await;
    gateway.get("/healthz").await.ok();
    gate.release();
    stream.finish().await.ok().says("One moment, here it is.");
}

fn reader() -> Reader {
    Reader { program: binary().into(), ..Reader::default() }
}

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(vec![]));
    for (name, text) in parts {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn a_file_that_takes_too_long_is_refused() {
    let reader = Reader { time: Duration::from_secs(1), ..reader() };
    let read = reader.document(endless_pdf().as_bytes(), "a.pdf", ReadOptions::default()).await;
    assert!(read.unwrap_err().to_string().contains("takes longer than 1s"));
}

#[tokio::test]
async fn a_file_that_takes_too_much_memory_is_refused() {
    let (reader, options) = (Reader { memory: 100 << 20, ..reader() }, ReadOptions::default());
    let docx = |count| {
        let xml = format!("<document><p><r><t>Tea</t></r></p>{}</document>", "<p><r/></p>".repeat(count));
        zipped(&[("word/document.xml", &xml)])
    };
    assert_eq!(reader.document(&docx(10), "a.docx", options).await.unwrap().text, "Tea");
    // The link is opened again in every paragraph.
    let html = format!("<p><a href='/{}'>x{}", "a".repeat(100_000), "<p>x".repeat(10_000));
    for (name, file) in [("a.docx", docx(400_000)), ("a.html", html.into_bytes())] {
        let refusal = reader.document(&file, name, options).await.unwrap_err().to_string();
        assert!(refusal.contains("more than 100 MiB of memory"), "{name}: {refusal}");
    }
}

#[tokio::test]
async fn another_process_reads_what_this_one_would() {
    let csv = "id,question,answer,action,exact_only,valid_from,valid_until,only_for,note\n\
        a,几点开门？,\"九点\n\"\"整\"\"\",handoff,true,2026-01-01,2026-12-31 18:00,plan=gold|vip,x\n";
    let named = ReadOptions { encoding: "gb18030".parse().ok(), ..ReadOptions::default() };
    let faqs: Vec<_> = read_faqs(csv.as_bytes(), ReadOptions::default()).unwrap().faqs;
    let xlsx = write_faqs(&[faqs[0].faq.clone()], Format::Xlsx).unwrap();
    for (file, options) in [
        (csv.as_bytes(), ReadOptions::default()),
        (&xlsx, ReadOptions::default()),
        (b"q,a\n\xb2\xe8?,\xd3\xd0", named),
    ] {
        assert_eq!(reader().faqs(file, options).await.unwrap(), read_faqs(file, options).unwrap());
    }
}
