//! A Word file's headings, paragraphs, lists and tables.

use std::collections::HashMap;

use super::xml::Element;
use crate::{ReadError, archive::Archive, limits::DOCUMENT_BYTES};

const LEVELS: usize = 9;
/// A style may be based on another, even in a circle.
const MOST_BASES: usize = 10;

pub(super) fn read(bytes: &[u8]) -> Result<String, ReadError> {
    let mut archive = Archive::open(bytes)?;
    let Some(main) = ["word/document.xml", "word/document2.xml"].into_iter().find(|name| archive.has(name))
    else {
        return Err(ReadError::Unsupported(
            "the file is an archive but no Word document; save it as docx or PDF",
        ));
    };
    let mut part = |name| Element::parse(&archive.text(name)?);
    let (document, styles, numbering) = (part(main)?, part("word/styles.xml")?, part("word/numbering.xml")?);
    let definitions = by_attribute(&numbering, "abstractNum", "abstractNumId");
    let lists = by_attribute(&numbering, "num", "numId").into_iter();
    let lists = lists
        .filter_map(|(id, list)| Some((id, *definitions.get(list.value(&["abstractNumId"])?)?)))
        .collect();
    let styles = by_attribute(&styles, "style", "styleId");
    let mut writer = Writer { styles, lists, counters: HashMap::new(), text: String::new(), in_list: false };
    writer.blocks(&document)?;
    Ok(writer.text)
}

fn by_attribute<'a>(parent: &'a Element, name: &'static str, key: &str) -> HashMap<&'a str, &'a Element> {
    parent.all(name).filter_map(|child| Some((child.attribute(key)?, child))).collect()
}

struct Writer<'a> {
    styles: HashMap<&'a str, &'a Element>,
    lists: HashMap<&'a str, &'a Element>,
    /// How many items each list has had at each level.
    counters: HashMap<&'a str, [usize; LEVELS]>,
    text: String,
    in_list: bool,
}

impl<'a> Writer<'a> {
    fn blocks(&mut self, parent: &'a Element) -> Result<(), ReadError> {
        for child in &parent.children {
            match child.name.as_str() {
                "p" => self.paragraph(child),
                "tbl" => self.push(&table(child)?, false),
                _ => self.blocks(child)?,
            }
            DOCUMENT_BYTES.check(self.text.len())?;
        }
        Ok(())
    }

    fn push(&mut self, block: &str, is_item: bool) {
        self.text.push_str(if is_item && self.in_list { "\n" } else { "\n\n" });
        self.text.push_str(block);
        self.in_list = is_item;
    }

    fn paragraph(&mut self, paragraph: &'a Element) {
        let text = text_of(paragraph);
        if text.is_empty() {
            return;
        }
        let style = |id: Option<&str>| self.styles.get(id?).copied();
        let styles = std::iter::successors(style(paragraph.value(&["pPr", "pStyle"])), |it| {
            style(it.value(&["basedOn"]))
        });
        let sources: Vec<_> = [paragraph].into_iter().chain(styles.take(MOST_BASES)).collect();
        if let Some(level) =
            sources.iter().find_map(|source| outline_level(source)).filter(|level| *level < LEVELS)
        {
            self.push(&format!("{} {}", "#".repeat((level + 1).min(6)), text.replace('\n', " ")), false);
        } else if let Some(marker) = self.marker(&sources) {
            self.push(&format!("{marker} {text}"), true);
        } else {
            self.push(&text, false);
        }
    }

    /// The indented bullet or number, for a list's item.
    fn marker(&mut self, sources: &[&'a Element]) -> Option<String> {
        let property = |name| sources.iter().find_map(|source| source.value(&["pPr", "numPr", name]));
        let (id, level) = (property("numId")?, property("ilvl").unwrap_or("0"));
        let definition = self.lists.get(id)?.all("lvl").find(|it| it.attribute("ilvl") == Some(level))?;
        let level = level.parse().ok().filter(|level| *level < LEVELS)?;
        let counters = self.counters.entry(id).or_default();
        let start: u16 = definition.value(&["start"]).and_then(|start| start.parse().ok()).unwrap_or(1);
        let number = usize::from(start) + counters[level];
        counters[level] += 1;
        counters[level + 1..].fill(0);
        let marker =
            if definition.value(&["numFmt"]) == Some("bullet") { "-".into() } else { format!("{number}.") };
        Some("    ".repeat(level) + &marker)
    }
}

/// From 0. A style's id is in the author's language, but the name of a built-in one is always English.
fn outline_level(source: &Element) -> Option<usize> {
    if let Some(level) = source.value(&["pPr", "outlineLvl"]) {
        return level.parse().ok();
    }
    match source.value(&["name"])?.to_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading ")?.parse::<usize>().ok()?.checked_sub(1),
    }
}

fn table(table: &Element) -> Result<String, ReadError> {
    const WIDEST_CELL: usize = 63;
    let (mut lines, mut above, mut size) = (vec![], Vec::<String>::new(), 0);
    for row in within(table, "tr") {
        let mut cells = vec![];
        for cell in within(row, "tc") {
            // A cell merged downwards is repeated, so that each row can be understood alone.
            let continues =
                cell.at(&["tcPr", "vMerge"]).is_some_and(|it| it.attribute("val") != Some("restart"));
            let own = || text_of(cell).replace('\n', " ").replace('|', "\\|");
            let text = above.get(cells.len()).filter(|_| continues).cloned().unwrap_or_else(own);
            let span = cell.value(&["tcPr", "gridSpan"]).and_then(|span| span.parse().ok()).unwrap_or(1);
            let span = WIDEST_CELL.min(span);
            size += text.len() + span;
            DOCUMENT_BYTES.check(size)?;
            cells.push(text);
            cells.extend((1..span).map(|_| String::new()));
        }
        lines.push(format!("| {} |", cells.join(" | ")));
        if lines.len() == 1 {
            lines.push(format!("|{}", " --- |".repeat(cells.len())));
        }
        above = cells;
    }
    Ok(lines.join("\n"))
}

/// Looks through the content controls that may wrap rows and cells.
fn within<'a>(parent: &'a Element, name: &str) -> Vec<&'a Element> {
    parent
        .children
        .iter()
        .flat_map(|child| if child.name == name { vec![child] } else { within(child, name) })
        .collect()
}

/// As it reads with every tracked change accepted.
fn text_of(element: &Element) -> String {
    fn gather(element: &Element, text: &mut String) {
        match element.name.as_str() {
            "t" => text.push_str(&element.text),
            "tab" => text.push(' '),
            "br" | "cr" => text.push('\n'),
            "noBreakHyphen" => text.push('-'),
            "pPr" | "del" | "moveFrom" | "Fallback" | "rt" => {}
            "r" if element
                .at(&["rPr", "vanish"])
                .is_some_and(|it| !matches!(it.attribute("val"), Some("0" | "false"))) => {}
            name => {
                text.extend((name == "p").then_some('\n'));
                element.children.iter().for_each(|child| gather(child, text));
            }
        }
    }
    let mut text = String::new();
    gather(element, &mut text);
    text.trim().into()
}
