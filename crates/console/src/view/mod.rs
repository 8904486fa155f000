//! The parts that pages are made of. All text passes through maud, which escapes it.

mod alert;
mod blocks;
mod download;
pub mod figures;
mod form;
mod frame;
mod icon;
mod notice;
mod paging;
pub mod spending;
mod wording;

pub use self::{
    blocks::{Tone, badge, empty, excerpt, search_box, stat, tabs},
    download::download,
    form::{Action, Form},
    frame::{Screen, Section, lone_card},
    icon::Icon,
    notice::Notice,
    paging::Paging,
    wording::Worded,
};
