//! The zip archives that xlsx and docx files are.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

use crate::{
    ReadError,
    error::damaged,
    limits::{PARTS, UNPACKED_BYTES},
};

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// The container of xls and doc files, and of newer ones that have a password.
pub(crate) fn is_old_office(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

/// One that is known to unpack within the limit.
pub(crate) struct Archive<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        PARTS.check(zip.len())?;
        UNPACKED_BYTES.check(usize::try_from(zip.decompressed_size().unwrap_or(0)).unwrap_or(usize::MAX))?;
        // The declared sizes may be false.
        let mut unpacked = 0;
        for index in 0..zip.len() {
            let mut part =
                zip.by_index(index).map_err(damaged)?.take((UNPACKED_BYTES.most - unpacked) as u64 + 1);
            unpacked += io::copy(&mut part, &mut io::sink()).map_err(damaged)? as usize;
            UNPACKED_BYTES.check(unpacked)?;
        }
        Ok(Self(zip))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    /// Empty if there is no such part.
    pub fn text(&mut self, name: &str) -> Result<String, ReadError> {
        if !self.has(name) {
            return Ok(String::new());
        }
        io::read_to_string(self.0.by_name(name).map_err(damaged)?).map_err(damaged)
    }
}
