//! The text layer of a PDF, in the order in which it is drawn. Larger type makes a heading.

use std::collections::BTreeMap;

use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask,
    font::{Glyph, GlyphRun},
    hayro_cmap::BfString,
    hayro_syntax::{LoadPdfError, Pdf},
    interpret_page,
    kurbo::{Affine, BezPath, Point, Rect},
};

use unicode_normalization::char::decompose_compatible;

use crate::{
    ReadError,
    error::damaged,
    limits::{DOCUMENT_BYTES, PAGES},
};

/// The units of a glyph's own space.
const EM: f64 = 1000.0;
/// Gaps, in ems.
const WORD_GAP: f64 = 0.15;
const CHINESE_WORD_GAP: f64 = 0.5;
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.8;
/// Against the size of most of the text.
const HEADING_SIZE: f64 = 1.15;

pub(super) fn read(bytes: &[u8]) -> Result<String, ReadError> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|cause| match cause {
        LoadPdfError::Decryption(_) => ReadError::Unsupported("the PDF has a password; save it without one"),
        LoadPdfError::Invalid => damaged("it is not a whole PDF"),
    })?;
    PAGES.check(pdf.pages().len())?;
    let (cache, mut sheet) = (InterpreterCache::new(), Lines::default());
    for page in pdf.pages().iter() {
        let (width, height) = page.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let mut context =
            Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), InterpreterSettings::default());
        sheet.last = None;
        interpret_page(page, &mut context, &mut sheet);
        DOCUMENT_BYTES.check(sheet.bytes)?;
    }
    // A font may not say which characters its glyphs are, and text with such holes would mislead.
    if sheet.lines.is_empty() || sheet.unknown * 10 > sheet.glyphs {
        return Err(ReadError::NoTextLayer);
    }
    Ok(markdown(&sheet.lines))
}

struct Line {
    text: String,
    /// Of its smallest type, in half points.
    size: u32,
    opens_paragraph: bool,
}

#[derive(Default)]
struct Lines {
    lines: Vec<Line>,
    /// The last glyph's place, width and text.
    last: Option<(Affine, f64, String)>,
    glyphs: usize,
    unknown: usize,
    bytes: usize,
}

impl Lines {
    fn add(&mut self, text: String, place: Affine, width: f64) {
        let size = ((place * Point::new(0.0, EM)).distance(place * Point::ZERO) * 2.0).round() as u32;
        // Measured from the last glyph in its own space, so that turned pages read like any other.
        let step = self.last.as_ref().map(|(last, width, last_text)| {
            let to = last.inverse() * (place * Point::ZERO);
            (to.x / EM, (to.x - width) / EM, to.y.abs() / EM, *last_text == text)
        });
        match (step, self.lines.last_mut()) {
            // Drawn twice, for bold or an outline.
            (Some((forward, _, down, true)), _) if forward.abs() < 0.1 && down < 0.1 => return,
            (Some((_, gap, down, _)), Some(line)) if down < LINE_GAP => {
                let is_chinese = line.text.ends_with(is_unspaced) && text.starts_with(is_unspaced);
                if gap > if is_chinese { CHINESE_WORD_GAP } else { WORD_GAP }
                    && !line.text.ends_with(' ')
                    && text != " "
                {
                    line.text.push(' ');
                }
                line.text.push_str(&text);
                line.size = line.size.min(size);
            }
            _ if text.trim().is_empty() => return,
            _ => {
                let opens_paragraph = step.is_none_or(|(_, _, down, _)| down > PARAGRAPH_GAP);
                self.lines.push(Line { text: text.clone(), size, opens_paragraph });
            }
        }
        self.bytes += text.len();
        self.last = Some((place, width, text));
    }
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2e80}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

/// Fonts name ligatures, and the radicals that look like common Chinese characters, instead of what was typed.
fn as_typed(text: &str) -> String {
    let mut typed = String::new();
    for c in text.chars() {
        match c {
            '\u{2e80}'..='\u{2fdf}' | '\u{f900}'..='\u{fb06}' => {
                decompose_compatible(c, |part| typed.push(part))
            }
            _ if c.is_whitespace() || c.is_control() => typed.push(' '),
            _ => typed.push(c),
        }
    }
    typed
}

fn markdown(lines: &[Line]) -> String {
    let mut amounts = BTreeMap::<u32, usize>::new();
    lines.iter().for_each(|line| *amounts.entry(line.size).or_default() += line.text.len());
    let body = amounts.iter().max_by_key(|(_, amount)| **amount).map_or(0, |(size, _)| *size);
    let headings: Vec<u32> =
        amounts.into_keys().rev().filter(|size| f64::from(*size) > f64::from(body) * HEADING_SIZE).collect();
    let level = |size| headings.iter().position(|heading| *heading == size).map(|rank| (rank + 1).min(6));
    let (mut text, mut last_level) = (String::new(), None);
    for line in lines {
        let (level, words) = (level(line.size), line.text.trim());
        if line.opens_paragraph || level != last_level {
            text.push_str("\n\n");
            text.extend(level.map(|level| "#".repeat(level) + " "));
        } else if !(text.ends_with(|c: char| is_unspaced(c) && c.is_alphabetic())
            && words.starts_with(is_unspaced))
        {
            // Chinese wraps in the middle of a word, so there nothing goes between the lines.
            text.push(if level.is_some() { ' ' } else { '\n' });
        }
        text.push_str(words);
        last_level = level;
    }
    text
}

impl Device<'_> for Lines {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        for glyph in run.glyphs() {
            self.glyphs += 1;
            let text = match glyph.as_unicode() {
                Some(BfString::Char(c)) => c.to_string(),
                Some(BfString::String(text)) => text,
                None => {
                    self.unknown += 1;
                    char::REPLACEMENT_CHARACTER.to_string()
                }
            };
            let width = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            if self.bytes <= DOCUMENT_BYTES.most {
                self.add(as_typed(&text), props.transform * glyph.transform(), width.map_or(EM, f64::from));
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
