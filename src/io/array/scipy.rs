//! The archives of `scipy.sparse.save_npz`.

use super::numpy::Archive;
use super::sparse::{Sparse, expand_positions};
use crate::Result;
use crate::io::Source;
use crate::io::limits::check_entry_count;

pub fn is_sparse(archive: &Archive) -> bool {
    let names = archive.names();
    ["format", "shape", "data"].iter().all(|expected| names.iter().any(|name| name == expected))
}

pub fn read(source: &Source, archive: &mut Archive) -> Result<Sparse> {
    let build_corruption_error =
        || source.build_error("the arrays of this sparse matrix do not agree with one another");
    let format = archive.read_string("format")?;
    let values = archive.read_array("data")?;
    let has_coordinates = archive.names().iter().any(|name| name == "coords");
    let mut indices =
        |name: &str| archive.read_array(name)?.decode_indices().ok_or_else(build_corruption_error);
    let shape = indices("shape")?;
    let count = values.count_cells();
    check_entry_count(&source.name, count)?;
    let positions = match format.as_str() {
        "csr" | "csc" => {
            let mut positions =
                expand_positions(&indices("indptr")?, &indices("indices")?, format == "csr")
                    .ok_or_else(build_corruption_error)?;
            // A vector is stored as a matrix of one row.
            positions
                .iter_mut()
                .filter(|_| shape.len() == 1)
                .for_each(|position| _ = position.remove(0));
            positions
        }
        "coo" => {
            let by_axis = if has_coordinates {
                let coordinates = archive.read_array("coords")?;
                let index =
                    |axis: usize, entry: usize| coordinates.get_cell_at(&[axis, entry]).to_index();
                let axes = (0..shape.len())
                    .map(|axis| (0..count).map(|entry| index(axis, entry)).collect());
                (coordinates.shape == [shape.len(), count])
                    .then(|| axes.collect())
                    .flatten()
                    .ok_or_else(build_corruption_error)?
            } else {
                vec![indices("row")?, indices("col")?]
            };
            let position =
                |entry: usize| by_axis.iter().map(|axis| axis.get(entry).copied()).collect();
            (0..count).map(position).collect::<Option<_>>().ok_or_else(build_corruption_error)?
        }
        _ => {
            return Err(source.build_error(format!(
                "this is a sparse matrix of the format {format}, which does not tell observed zeros from padding; build a coo_array from the observed positions and values"
            )));
        }
    };
    Sparse::new(shape, positions, values)
        .filter(|array| array.positions.len() == count)
        .ok_or_else(build_corruption_error)
}
