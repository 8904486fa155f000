//! A web page's own text.

use htmd::{
    HtmlToMarkdown,
    element_handler::{Element, HandlerResult, Handlers},
    node::Node,
    options::{BulletListMarker, Options},
};

use super::html_size;
use crate::{ReadError, error::damaged, limits::DEPTH};

const NOT_TEXT: [&str; 10] =
    ["head", "script", "style", "noscript", "template", "nav", "svg", "img", "iframe", "object"];

/// The page's title, and its text.
pub(super) fn read(html: &str) -> Result<(Option<String>, String), ReadError> {
    html_size::check(html)?;
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(NOT_TEXT.into())
        .add_handler(vec!["tr"], row)
        .build();
    let tree = converter.html_to_tree(html).map_err(damaged)?;
    check_depth(&tree.root(), 0)?;
    let head = tree.root().find(|node| node.tag_name() == Some("head"));
    let title = head.and_then(|head| head.find(|node| node.tag_name() == Some("title"))?.first_child());
    let title = title.and_then(|title| Some(title.text()?.split_whitespace().collect::<Vec<_>>().join(" ")));
    Ok((title, converter.convert(&tree).map_err(damaged)?))
}

/// Keeps a row of a table without a header on one line, unless the table only lays out the page.
fn row(handlers: &dyn Handlers, row: &Element) -> Option<HandlerResult> {
    let content = |cell: Node| handlers.walk_children_content(&cell, row.context).trim().to_owned();
    let cells: Vec<_> =
        row.node.children().iter().filter(|node| node.tag_name().is_some()).map(content).collect();
    let between = if cells.iter().any(|cell| cell.contains('\n')) { "\n\n" } else { " | " };
    Some(format!("\n{}\n", cells.join(between)).into())
}

/// The converter recurses, and misnested tags can make the tree deeper than was measured.
fn check_depth(node: &Node, depth: usize) -> Result<(), ReadError> {
    DEPTH.check(depth)?;
    node.children().iter().try_for_each(|child| check_depth(&child, depth + 1))
}
