//! `askonce import`.

use std::{
    collections::HashSet,
    fs,
    io::{Write, stdout},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use askonce_core::{knowledge::Document, names::DocumentId};
use askonce_engine::ImportReport;
use indicatif::ProgressBar;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Gateway, Options, Refusal, printable};
use crate::documents;

#[derive(clap::Args)]
pub struct Args {
    /// FAQs as .csv, documents as .md or .txt, all in UTF-8
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also remove the FAQs that are not in the file
    #[arg(long)]
    replace: bool,
    /// Create the knowledge base if it does not exist
    #[arg(long)]
    create: bool,
    #[command(flatten)]
    options: Options,
}

enum Content {
    Faqs(Vec<u8>),
    Document(DocumentId, Document),
}

/// What the gateway said of one file.
struct Receipt {
    json: Value,
    summary: String,
    warnings: Vec<String>,
}

pub async fn run(Args { files, replace, create, options }: Args) -> Result<()> {
    let gateway = Gateway::new(&options)?;
    let failed = |file: &Path| format!("cannot import {}", file.display());
    // All are read before any is sent, so that a mistyped name leaves nothing half done.
    let contents =
        files.iter().map(|file| read(file).with_context(|| failed(file))).collect::<Result<Vec<_>>>()?;
    check(&contents, replace)?;
    find_kb(&gateway, create).await?;

    for (file, content) in files.iter().zip(contents) {
        let spinner = ProgressBar::new_spinner().with_message(format!("importing {}", file.display()));
        spinner.enable_steady_tick(Duration::from_millis(100));
        let sent = send(&gateway, content, replace).await;
        spinner.finish_and_clear();

        let Receipt { json, summary, warnings } = sent.with_context(|| failed(file))?;
        for warning in warnings {
            eprintln!("warning: {}: {}", file.display(), printable(&warning));
        }
        if options.json {
            writeln!(stdout(), "{json}")?;
        } else {
            writeln!(stdout(), "{}: {summary}", file.display())?;
        }
    }
    Ok(())
}

fn read(file: &Path) -> Result<Content> {
    match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csv") => Ok(Content::Faqs(fs::read(file)?)),
        Some("md" | "markdown" | "txt") => {
            let (id, document) = documents::from_file(file, &fs::read_to_string(file)?)?;
            Ok(Content::Document(id, document))
        }
        _ => bail!("only .csv files (FAQs) and .md or .txt files (documents) are taken"),
    }
}

/// Refuses a set of files in which one would undo another.
fn check(contents: &[Content], replace: bool) -> Result<()> {
    let mut ids = HashSet::new();
    for content in contents {
        if let Content::Document(id, _) = content {
            ensure!(ids.insert(id), "two files would both be the document `{id}`; rename one");
        }
    }
    ensure!(!replace || contents.len() - ids.len() == 1, "--replace needs exactly one .csv file");
    Ok(())
}

async fn find_kb(gateway: &Gateway, create: bool) -> Result<()> {
    match gateway.send(gateway.kb_request(Method::GET, &[])).await {
        Ok(_) => Ok(()),
        Err(error) if !error.downcast_ref().is_some_and(Refusal::is_unknown_kb) => Err(error),
        Err(error) if !create => Err(anyhow!("{error}; pass --create to create it")),
        Err(_) => {
            gateway.send(gateway.kb_request(Method::PUT, &[]).json(&json!({}))).await?;
            eprintln!("created the knowledge base `{}`", gateway.kb);
            Ok(())
        }
    }
}

async fn send(gateway: &Gateway, content: Content, replace: bool) -> Result<Receipt> {
    match content {
        Content::Faqs(file) => {
            let request =
                gateway.kb_request(Method::POST, &["faqs", "import"]).query(&[("replace", replace)]);
            let report: ImportReport = gateway.fetch(request.body(file)).await?;
            let ImportReport { faqs, phrasings, added, updated, removed, .. } = report;
            let summary = format!(
                "{faqs} FAQs, {phrasings} phrasings ({added} added, {updated} updated, {removed} removed)"
            );
            Ok(Receipt { json: json!(report), summary, warnings: report.warnings })
        }
        Content::Document(id, document) => {
            let request = gateway.kb_request(Method::PUT, &["documents", id.as_str()]).json(&document);
            let summary = format!("saved as the document `{id}`");
            Ok(Receipt { json: gateway.fetch(request).await?, summary, warnings: vec![] })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(name: &str) -> Content {
        let (id, document) = documents::from_file(Path::new(name), "text").unwrap();
        Content::Document(id, document)
    }

    #[test]
    fn no_file_may_undo_another() {
        let faqs = || Content::Faqs(vec![]);
        assert!(check(&[faqs(), faqs(), document("a.md"), document("b.md")], false).is_ok());
        assert!(check(&[faqs(), document("a.md")], true).is_ok());
        assert!(check(&[document("en/a.md"), document("zh/a.txt")], false).is_err());
        assert!(check(&[faqs(), faqs()], true).is_err());
        assert!(check(&[document("a.md")], true).is_err());
    }
}
