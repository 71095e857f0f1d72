//! NumPy's .npy and .npz files.

use super::dense::{CellType, Dense, NumberKind};
use crate::Result;
use crate::io::{Source, unsupported_format};
use itertools::Itertools;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::io::Cursor;

/// The header of a plain array has fewer bytes and opening brackets than these.
const MAX_HEADER: usize = 10_000;
const MAX_BRACKETS: usize = 8;

pub fn is_npy(source: &Source) -> bool {
    source.bytes.starts_with(b"\x93NUMPY")
}

pub fn is_npz(source: &Source) -> bool {
    source.bytes.starts_with(b"PK\x03\x04")
}

/// Refuses a header that is not that of a plain array, because the parser's time is exponential in
/// its nesting.
fn parse_header(bytes: &mut &[u8]) -> std::io::Result<NpyHeader> {
    let length_field_size = if bytes.get(6) == Some(&1) { 2 } else { 4 };
    let length = bytes
        .iter()
        .skip(8)
        .take(length_field_size)
        .rev()
        .fold(0, |length, &byte| length << 8 | usize::from(byte));
    let brackets =
        bytes.iter().skip(8 + length_field_size).take(length).filter(|byte| b"([{".contains(byte));
    if length > MAX_HEADER || brackets.count() > MAX_BRACKETS {
        return Err(std::io::Error::other("the header is not that of a plain array of numbers"));
    }
    NpyHeader::from_reader(bytes)
}

fn parse_npy(mut bytes: &[u8]) -> std::io::Result<Dense> {
    let header = parse_header(&mut bytes)?;
    let shape = header.shape().iter().map(|&length| length as usize).collect_vec();
    let build_dtype_error = || {
        std::io::Error::other(format!(
            "the dtype {} is not a real number of at most 64 bits",
            header.dtype().descr()
        ))
    };
    let DType::Plain(dtype) = header.dtype() else { return Err(build_dtype_error()) };
    let kind = match (dtype.type_char(), dtype.size_field()) {
        (TypeChar::Float, 2 | 4 | 8) => NumberKind::Float,
        (TypeChar::Int, 1 | 2 | 4 | 8) => NumberKind::Signed,
        (TypeChar::Uint, 1 | 2 | 4 | 8) | (TypeChar::Bool, 1) => NumberKind::Unsigned,
        _ => return Err(build_dtype_error()),
    };
    let cell_type = CellType {
        kind,
        size: dtype.size_field() as usize,
        is_big_endian: dtype.endianness() == Endianness::Big,
    };
    Dense::new(shape.clone(), header.order() == Order::Fortran, cell_type, bytes).ok_or_else(|| {
        std::io::Error::other(format!("the file is too short for its shape {shape:?}"))
    })
}

/// Reads an .npy file.
pub fn read(source: &Source) -> Result<Dense> {
    parse_npy(&source.bytes).map_err(|cause| source.build_error(cause))
}

/// An .npz file with at least one array.
pub struct Archive<'a> {
    source: &'a Source,
    zip: zip::ZipArchive<Cursor<&'a [u8]>>,
    names: Vec<String>,
}

impl<'a> Archive<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        let zip = zip::ZipArchive::new(Cursor::new(&source.bytes[..]))
            .map_err(|error| source.build_error(error))?;
        let files: Vec<_> =
            zip.file_names().try_collect().map_err(|error| source.build_error(error))?;
        let names = files
            .iter()
            .filter_map(|name| name.strip_suffix(".npy"))
            .map(String::from)
            .sorted()
            .collect_vec();
        match names.is_empty() {
            true => Err(source.build_error(unsupported_format::describe_unsupported_archive(
                files.iter().map(|name| &**name),
            ))),
            false => Ok(Self { source, zip, names }),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn read_member(&mut self, name: &str) -> Result<Source> {
        let member_name = format!("{}, array {}", self.source.name, name.escape_debug());
        let member = self
            .zip
            .by_name(&format!("{name}.npy"))
            .map_err(|error| crate::Error::at(&member_name, error))?;
        Source::new(member_name, member)
    }

    pub fn read_array(&mut self, name: &str) -> Result<Dense> {
        read(&self.read_member(name)?)
    }

    /// The letters of an array that holds one word, as bytes or as Unicode.
    pub fn read_string(&mut self, name: &str) -> Result<String> {
        let bytes = self.read_member(name)?.bytes;
        let after_header = bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        Ok(after_header
            .iter()
            .filter(|byte| byte.is_ascii_alphabetic())
            .take(20)
            .map(|&byte| char::from(byte))
            .collect())
    }
}
