//! Unsupported formats, detected by their signatures so that the error can name them.

use super::Source;
use crate::Result;

/// A binary file has a control character among this many first bytes.
const TEXT_SAMPLE: usize = 512;

const UNPACK: &str = "unpack it, or use gzip";
const AS_TABLE: &str = "save the table as CSV";
const AS_ARRAY: &str = "save the array as .npy, or as a long CSV table";

/// The signature of each format, its name, and advice on converting it.
const SIGNATURES: [(&[u8], &str, &str); 20] = [
    (b"BZh", "a bzip2 file", UNPACK),
    (b"\xfd7zXZ\0", "an xz file", UNPACK),
    (b"\x28\xb5\x2f\xfd", "a Zstandard file", UNPACK),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (b"Rar!\x1a", "a RAR archive", UNPACK),
    (b"\xd0\xcf\x11\xe0", "an Excel .xls workbook", AS_TABLE),
    (b"PAR1", "a Parquet file", AS_TABLE),
    (b"ARROW1", "an Arrow or Feather file", AS_TABLE),
    (b"SQLite format", "an SQLite database", AS_TABLE),
    (b"<stata_dta>", "a Stata file", AS_TABLE),
    (b"\x89HDF", "an HDF5 or NetCDF-4 file", AS_ARRAY),
    (b"CDF\x01", "a NetCDF file", AS_ARRAY),
    (b"CDF\x02", "a NetCDF file", AS_ARRAY),
    (b"\x80", "a Python pickle", AS_ARRAY),
    (b"RDX", "an R .RData file", AS_TABLE),
    (b"X\n\0\0", "an R .rds file", AS_TABLE),
    (b"MATLAB 7.3", "a MATLAB file of version 7.3", "save it with -v7"),
    (b"# Created by Octave", "an Octave text file", "save it with -v7"),
    (b"\x89PNG", "a PNG image", AS_ARRAY),
    (b"\xff\xd8\xff", "a JPEG image", AS_ARRAY),
];

/// Fails if the file is known to be of a format that is not read.
pub fn reject_unsupported_format(source: &Source) -> Result<()> {
    let bytes = &source.bytes[..];
    // A signature of letters may as well begin the name of a table's first column, and then text
    // follows it.
    let start = &bytes[..bytes.len().min(TEXT_SAMPLE)];
    let is_text = !start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let is_table = is_text
        && start.first().is_some_and(u8::is_ascii_alphabetic)
        && start.iter().any(|byte| b"\n\r,;\t".contains(byte));
    let matched =
        SIGNATURES.iter().find(|(signature, ..)| bytes.starts_with(signature) && !is_table);
    let (name, advice) = match (matched, bytes.trim_ascii_start()) {
        (Some(&(_, name, advice)), _) => (name, advice),
        _ if bytes.get(257..262) == Some(b"ustar") => ("a tar archive", UNPACK),
        (_, [_, 0, 0, 0, ..]) if source.has_extension("mat") => {
            ("a MATLAB file of version 4", "save it with -v7")
        }
        (_, [b'{', b'"' | b'\n' | b'\r', ..] | [b'[', b'[' | b'{' | b'\n' | b'\r', ..]) => {
            ("JSON or a printed array", AS_ARRAY)
        }
        _ => return Ok(()),
    };
    Err(source.build_error(format!("this is {name}, which is not read; {advice}")))
}

/// Why a zip archive with these members, none of them an array, is not read.
pub fn describe_unsupported_archive<'a>(mut members: impl Iterator<Item = &'a str>) -> String {
    let kind = |member: &str| match member {
        "xl/workbook.xml" => Some(("an Excel .xlsx workbook", AS_TABLE)),
        "content.xml" => Some(("an OpenDocument spreadsheet", AS_TABLE)),
        _ => member.ends_with("data.pkl").then_some(("a PyTorch file", AS_ARRAY)),
    };
    let (name, advice) = members.find_map(kind).unwrap_or(("a zip archive", UNPACK));
    format!("this is {name}, which is not read; {advice}")
}
