//! The bytes of an input, and errors that name a location in it.

use crate::{Error, Location, Result};
use std::fmt::Display;
use std::io::Read;
use std::path::Path;

/// The maximum size of an input in bytes, after decompression.
const MAX_BYTES: usize = 1 << 29;

/// A file or standard input, read into memory and decompressed if it is gzipped.
#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl Source {
    /// Reads a file, or standard input if the path is `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("standard input", std::io::stdin().lock());
        }
        Self::new(
            path.display(),
            std::fs::File::open(path).map_err(|error| Error::at(path.display(), error))?,
        )
    }

    /// Reads all of `reader`, and decompresses it if it is gzipped. Errors call it `name`.
    pub fn new(name: impl Display, reader: impl Read) -> Result<Self> {
        let source = Self::read_limited(name, reader)?;
        if source.bytes.starts_with(&[0x1f, 0x8b]) {
            return Self::read_limited(
                &source.name,
                flate2::read::MultiGzDecoder::new(&source.bytes[..]),
            );
        }
        Ok(source)
    }

    fn read_limited(name: impl Display, reader: impl Read) -> Result<Self> {
        Self::read_concatenated(name, [reader])
    }

    /// Reads from one reader after another, under one limit.
    pub(super) fn read_concatenated(
        name: impl Display,
        readers: impl IntoIterator<Item = impl Read>,
    ) -> Result<Self> {
        let mut bytes = Vec::new();
        for reader in readers {
            let remaining_bytes = (MAX_BYTES - bytes.len()) as u64;
            reader
                .take(remaining_bytes)
                .read_to_end(&mut bytes)
                .map_err(|error| Error::at(&name, error))?;
        }
        if bytes.len() == MAX_BYTES {
            return Err(Error::limit(format!(
                "{name}: an input must be smaller than {} MB",
                MAX_BYTES >> 20
            )));
        }
        Ok(Self { name: name.to_string(), bytes })
    }

    /// Whether the name ends in this extension, or in it and `.gz`.
    pub fn has_extension(&self, extension: &str) -> bool {
        let name = self.name.to_lowercase();
        name.trim_end_matches(".gz").rsplit_once('.').is_some_and(|(_, suffix)| suffix == extension)
    }

    /// The contents as text, with every line ending in a line feed. A byte-order mark selects
    /// UTF-16.
    pub fn decode_text(&self) -> Result<String> {
        let mut text = Vec::new();
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .utf8_passthru(true)
            .build(&self.bytes[..]);
        decoder.read_to_end(&mut text).map_err(|error| self.build_error(error))?;
        let text = String::from_utf8(text).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()]
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count()
                + 1;
            self.build_line_error(line, "this is not UTF-8 text; save the file as UTF-8")
        })?;
        Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
    }

    /// An error about the whole input.
    pub fn build_error(&self, cause: impl Display) -> Error {
        Error::at(&self.name, cause)
    }

    /// An error about one line, counted from 1. Line 0 is the whole input.
    pub fn build_line_error(&self, line: usize, cause: impl Display) -> Error {
        Location { name: self.name.clone(), line: (line > 0).then_some(line), column: None }
            .build_error(cause)
    }
}
