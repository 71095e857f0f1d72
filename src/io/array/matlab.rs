//! MATLAB's .mat files of version 5, which `save -v6`, `save -v7` and SciPy write.

use super::Array;
use super::dense::{CellType, Dense, NumberKind};
use super::sparse::{Sparse, expand_positions};
use crate::Result;
use crate::io::Source;
use crate::io::limits::{MAX_LENGTH, check_entry_count};
use itertools::Itertools;

const HEADER: usize = 128;
/// The maximum nesting depth of the structures that are searched for arrays.
const MAX_DEPTH: usize = 4;
/// The maximum number of variables in a file, including the fields of its structures.
const MAX_VARIABLES: usize = 100_000;
/// The maximum number of axes of an array, as in NumPy.
const MAX_ORDER: usize = 64;

/// The types of elements and the classes of arrays, by their numbers in the format.
const UINT8: u32 = 2;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const CELL: u8 = 1;
const STRUCTURE: u8 = 2;
const OBJECT: u8 = 3;
const SPARSE: u8 = 5;
const NUMERIC: std::ops::RangeInclusive<u8> = 6..=15;
const OPAQUE: u8 = 17;
/// The bits of an array's flags.
const LOGICAL: u8 = 2;
const COMPLEX: u8 = 8;

pub fn is_mat(source: &Source) -> bool {
    matches!(source.bytes.get(HEADER - 4..HEADER), Some(b"\0\x01IM" | b"\x01\0MI"))
}

#[derive(Clone, Copy)]
struct Element<'a> {
    kind: u32,
    body: &'a [u8],
}

impl Element<'_> {
    fn decode_words(&self) -> impl ExactSizeIterator<Item = usize> {
        self.body.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word) as usize)
    }

    fn get_cell_type(&self) -> Option<CellType> {
        use NumberKind::{Float, Signed, Unsigned};
        let (kind, size) = match self.kind {
            1..=6 => ([Unsigned, Signed][self.kind as usize % 2], 1 << ((self.kind - 1) / 2)),
            7 => (Float, 4),
            9 => (Float, 8),
            12 => (Signed, 8),
            13 => (Unsigned, 8),
            _ => return None,
        };
        Some(CellType { kind, size, is_big_endian: false })
    }

    /// Returns its numbers as an array of this `shape`, if they fill that exactly.
    fn decode(&self, shape: Vec<usize>) -> Option<Dense> {
        let cell_type = self.get_cell_type()?;
        Dense::new(shape, true, cell_type, self.body)
            .filter(|array| array.count_cells() * cell_type.size == self.body.len())
    }

    fn decode_text(&self) -> String {
        String::from_utf8_lossy(self.body.split(|&byte| byte == 0).next().unwrap_or_default())
            .into()
    }
}

/// Returns the first `max_count` of the elements that stand one after another in `bytes`.
fn split_elements(mut bytes: &[u8], max_count: usize) -> Option<Vec<Element<'_>>> {
    let mut elements = Vec::new();
    while !bytes.is_empty() && elements.len() < max_count {
        let (first, second) =
            Element { kind: 0, body: bytes.get(..8)? }.decode_words().collect_tuple()?;
        // An element of up to four bytes has its length in the upper half of its type.
        let (start, length) = if first >> 16 > 0 { (4, first >> 16) } else { (8, second) };
        let element =
            Element { kind: first as u32 & 0xffff, body: bytes.get(start..start + length)? };
        let padded = if element.kind == COMPRESSED {
            start + length
        } else {
            (start + length).next_multiple_of(8)
        };
        bytes = bytes.get(padded..).unwrap_or_default();
        elements.push(element);
    }
    Some(elements)
}

/// A variable that may hold the user's numbers, not yet decoded.
struct Variable<'a> {
    name: String,
    /// Its flags, its shape, its name and its contents, or else what kind of variable it is, which
    /// is not read.
    parts: Result<Vec<Element<'a>>, &'static str>,
}

/// Adds the variables in `element`. One inside a structure or an object is named as
/// `structure.field`.
fn collect_variables<'a>(
    element: Element<'a>,
    path: Option<String>,
    depth: usize,
    variables: &mut Vec<Variable<'a>>,
) -> Option<()> {
    if element.kind != MATRIX || variables.len() > MAX_VARIABLES {
        return Some(());
    }
    let parts = split_elements(element.body, MAX_VARIABLES)?;
    let [flags, shape, stored_name, contents @ ..] = &parts[..] else { return Some(()) };
    let class = *flags.body.first()?;
    // An opaque variable has no shape, so its name comes second.
    let name = path.unwrap_or_else(|| {
        if class == OPAQUE { shape.decode_text() } else { stored_name.decode_text() }
    });
    let is_traversed = depth < MAX_DEPTH
        && parts.len() < MAX_VARIABLES
        && shape.decode_words().all(|length| length == 1);
    let parts = match class {
        STRUCTURE | OBJECT if is_traversed => {
            let [width, names, fields @ ..] = contents.get(usize::from(class == OBJECT)..)? else {
                return None;
            };
            for (field, body) in
                fields.iter().zip(names.body.chunks(width.decode_words().next()?.max(1)))
            {
                collect_variables(
                    *field,
                    Some(format!("{name}.{}", Element { kind: 0, body }.decode_text())),
                    depth + 1,
                    variables,
                )?;
            }
            return Some(());
        }
        STRUCTURE | OBJECT => {
            Err("an array of structures, or a structure that is nested too deeply")
        }
        // A cell array of strings holds labels, so it is not a candidate for the data.
        CELL if contents.iter().all(is_text) => return Some(()),
        CELL => Err("a cell array"),
        OPAQUE => Err("a table or another object"),
        _ if class == SPARSE || NUMERIC.contains(&class) => Ok(parts),
        _ => return Some(()),
    };
    // The only nameless array is MATLAB's own record of its objects.
    variables.extend((!name.is_empty()).then_some(Variable { name, parts }));
    Some(())
}

fn is_text(element: &Element) -> bool {
    const CHARACTERS: u8 = 4;
    split_elements(element.body, 1)
        .is_some_and(|parts| parts.iter().all(|flags| flags.body.first() == Some(&CHARACTERS)))
}

/// Returns the sparse matrix of this `shape` with these `contents`, if they agree.
fn decode_sparse(shape: Vec<usize>, is_logical: bool, contents: &[Element]) -> Option<Sparse> {
    let &[rows, starts, mut values] = contents else { return None };
    let entry_count =
        starts.decode_words().last().filter(|_| starts.decode_words().len() <= MAX_LENGTH + 1)?;
    let positions = expand_positions(
        &starts.decode_words().collect_vec(),
        &rows.decode_words().take(entry_count).collect_vec(),
        false,
    )?;
    // MATLAB marks the bytes of a logical matrix as doubles.
    if is_logical && values.body.len() < entry_count * values.get_cell_type()?.size {
        values.kind = UINT8;
    }
    Sparse::new(
        shape,
        positions,
        values.decode(vec![values.body.len() / values.get_cell_type()?.size])?,
    )
}

impl Variable<'_> {
    fn decode(&self, source: &Source) -> Result<Array> {
        let build_error = |cause: &str| {
            source.build_error(format!("the array {} is {cause}", self.name.escape_debug()))
        };
        let parts = self.parts.as_ref().map_err(|kind| {
            build_error(&format!("{kind}, which is not read; save an array of numbers"))
        })?;
        let class = parts[0].body[0];
        let flags = parts[0].body.get(1).copied().unwrap_or(0);
        if flags & COMPLEX != 0 {
            return Err(build_error("complex, and not real"));
        }
        let shape = parts[1].decode_words().take(MAX_ORDER + 1).collect_vec();
        let array = match &parts[3..] {
            _ if shape.len() > MAX_ORDER || shape.contains(&0) => None,
            contents @ [_, starts, _] if class == SPARSE => {
                check_entry_count(&source.name, starts.decode_words().last().unwrap_or(0))?;
                decode_sparse(shape, flags & LOGICAL != 0, contents).map(Array::Sparse)
            }
            [values] if class != SPARSE => values.decode(shape).map(Array::Dense),
            _ => None,
        };
        array.ok_or_else(|| build_error("empty or damaged"))
    }
}

/// Reads the array that `choose` picks, and returns it with its name.
pub fn read(
    source: &Source,
    choose: impl for<'a> Fn(&[&'a str]) -> Result<&'a str>,
) -> Result<(Array, String)> {
    let build_corruption_error = || source.build_error("this MATLAB file is damaged or cut short");
    let (header, rest) = source.bytes.split_at(HEADER);
    if header.ends_with(b"MI") {
        return Err(source.build_error(
            "this is a big-endian MATLAB file, which is not read; load it and save it again",
        ));
    }
    let stored = split_elements(rest, MAX_VARIABLES + 1).ok_or_else(build_corruption_error)?;
    let packed = stored.iter().filter(|element| element.kind == COMPRESSED);
    let unpacked = Source::read_concatenated(
        &source.name,
        packed.map(|element| flate2::read::ZlibDecoder::new(element.body)),
    )?;
    let inflated =
        split_elements(&unpacked.bytes, MAX_VARIABLES + 1).ok_or_else(build_corruption_error)?;
    let mut variables = Vec::new();
    for &element in stored.iter().chain(&inflated) {
        collect_variables(element, None, 0, &mut variables).ok_or_else(build_corruption_error)?;
    }
    if stored.len().max(inflated.len()).max(variables.len()) > MAX_VARIABLES {
        return Err(
            source.build_error(format!("this MATLAB file has more than {MAX_VARIABLES} variables"))
        );
    }
    if variables.iter().all(|variable| variable.parts.is_err()) {
        return Err(source.build_error(
            "this MATLAB file holds no array of numbers; cells, tables and text are not read",
        ));
    }
    let name = choose(&variables.iter().map(|variable| variable.name.as_str()).collect_vec())?;
    let variable = variables
        .iter()
        .find(|variable| variable.name == name)
        .ok_or_else(build_corruption_error)?;
    Ok((variable.decode(source)?, name.into()))
}
