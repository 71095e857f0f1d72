//! A dense array of numbers, whatever file it came from. Its cells are decoded only when they are
//! read.

use crate::exact::number::to_exact_rational;
use crate::io::DecimalMark;
use crate::io::limits::MAX_LENGTH;
use crate::io::number::parse;
use crate::model::{Rational, to_float, whole};
use itertools::Itertools;

#[derive(Clone, Copy)]
pub enum Cell {
    Single(f32),
    Double(f64),
    Signed(i64),
    Unsigned(u64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NumberKind {
    Float,
    Signed,
    Unsigned,
}

/// How the bytes of one cell encode its number.
#[derive(Clone, Copy)]
pub struct CellType {
    pub kind: NumberKind,
    /// The number of bytes: 1, 2, 4 or 8.
    pub size: usize,
    pub is_big_endian: bool,
}

impl CellType {
    fn decode(self, bytes: &[u8]) -> Cell {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rev().fold(0, append)
        };
        let unused_bits = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (NumberKind::Unsigned, _) => Cell::Unsigned(bits),
            (NumberKind::Signed, _) => {
                Cell::Signed((bits << unused_bits).cast_signed() >> unused_bits)
            }
            (NumberKind::Float, 2) => {
                Cell::Single(npyz::half::f16::from_bits(bits as u16).to_f32())
            }
            (NumberKind::Float, 4) => Cell::Single(f32::from_bits(bits as u32)),
            (NumberKind::Float, _) => Cell::Double(f64::from_bits(bits)),
        }
    }
}

pub struct Dense {
    pub shape: Vec<usize>,
    first_index_fastest: bool,
    cell_type: CellType,
    bytes: Vec<u8>,
}

/// The numbers that stand for a missing value: exactly, and as the nearest doubles.
pub struct Sentinels(Vec<Rational>, Vec<f64>);

impl Sentinels {
    pub fn new(words: &[String]) -> Self {
        let exact: Vec<Rational> =
            words.iter().filter_map(|word| parse(word, DecimalMark::Point).ok()).collect();
        let doubles = exact
            .iter()
            .map(to_float)
            .chain(words.iter().filter_map(|word| word.parse().ok()))
            .collect();
        Self(exact, doubles)
    }
}

impl Dense {
    /// Returns the array of this `shape` at the start of `bytes`, unless they are too few.
    pub fn new(
        shape: Vec<usize>,
        first_index_fastest: bool,
        cell_type: CellType,
        bytes: &[u8],
    ) -> Option<Self> {
        let size =
            shape.iter().try_fold(cell_type.size, |size, &length| size.checked_mul(length))?;
        Some(Self { shape, first_index_fastest, cell_type, bytes: bytes.get(..size)?.into() })
    }

    pub fn count_cells(&self) -> usize {
        self.bytes.len() / self.cell_type.size
    }

    /// Returns the cell at `offset` in the order of storage.
    pub fn get_cell(&self, offset: usize) -> Cell {
        self.cell_type.decode(&self.bytes[offset * self.cell_type.size..][..self.cell_type.size])
    }

    /// Returns the cell at a `position` inside the shape.
    pub fn get_cell_at(&self, position: &[usize]) -> Cell {
        let fold = |offset: usize, (index, length): (&usize, &usize)| offset * length + index;
        let axes = position.iter().zip(&self.shape);
        self.get_cell(if self.first_index_fastest {
            axes.rev().fold(0, fold)
        } else {
            axes.fold(0, fold)
        })
    }

    /// Writes into `position` that of the cell at `offset`.
    pub fn unravel_offset(&self, mut offset: usize, position: &mut [usize]) {
        let split = |(index, length): (&mut usize, &usize)| {
            (*index, offset) = (offset % length, offset / length)
        };
        let axes = position.iter_mut().zip(&self.shape);
        if self.first_index_fastest { axes.for_each(split) } else { axes.rev().for_each(split) }
    }

    /// Returns the cells as doubles in row-major order, if they are all finite.
    pub fn decode_numbers(&self) -> Option<Vec<f64>> {
        let positions = self.shape.iter().map(|&length| 0..length).multi_cartesian_product();
        let decode = |position: Vec<_>| Some(to_float(&self.get_cell_at(&position).to_rational()?));
        positions.map(decode).collect()
    }

    /// Returns the cells as indices, if they all are, and no more than a sparse array within the
    /// limits has.
    pub(super) fn decode_indices(&self) -> Option<Vec<usize>> {
        let offsets = (self.count_cells() <= MAX_LENGTH + 1).then_some(0..self.count_cells())?;
        offsets.map(|offset| self.get_cell(offset).to_index()).collect()
    }
}

impl Cell {
    /// Returns its value, if that is a nonnegative integer.
    pub fn to_index(self) -> Option<usize> {
        match self {
            Self::Single(value) => Self::Double(value.into()).to_index(),
            Self::Double(value) => (value >= 0.0 && value.fract() == 0.0).then_some(value as usize),
            Self::Signed(value) => value.try_into().ok(),
            Self::Unsigned(value) => value.try_into().ok(),
        }
    }

    /// Whether it is NaN or one of the sentinels.
    pub fn is_missing(self, Sentinels(exact, doubles): &Sentinels) -> bool {
        match self {
            Self::Signed(value) => exact.iter().any(|sentinel| *sentinel == whole(value)),
            Self::Unsigned(value) => exact.iter().any(|sentinel| *sentinel == whole(value)),
            Self::Single(value) => {
                value.is_nan() || doubles.iter().any(|&sentinel| sentinel as f32 == value)
            }
            Self::Double(value) => value.is_nan() || doubles.contains(&value),
        }
    }

    /// Returns its exact value, if it is finite.
    pub fn to_rational(self) -> Option<Rational> {
        match self {
            Self::Signed(value) => Some(whole(value)),
            Self::Unsigned(value) => Some(whole(value)),
            Self::Single(value) => Self::Double(value.into()).to_rational(),
            Self::Double(value) => value.is_finite().then(|| to_exact_rational(value)),
        }
    }
}
