//! A program as the interior-point method takes it, and its iterates as x and Y.

use super::kernel::Kernel;
use super::program::{FloatProgram, Partition, compute_norm};
use crate::certified::catch_undecided;
use crate::exact::number::rational_to_real;
use crate::solve::{Point, Sdp, find_interior_point, trace_central_path};
use crate::{Control, Result};
use itertools::{Itertools, izip};
use soscert_linalg::Real;

/// The most bytes of one matrix with the blocks of a program. The solver holds about forty.
const MAX_MATRIX_BYTES: usize = 130_000_000;

/// Iterates of x and of Y. The last are the best, and the earlier ones lie further inside the
/// cones.
#[derive(Clone, Default)]
pub struct Path<T> {
    pub points: Vec<Vec<T>>,
    pub duals: Vec<Vec<T>>,
}

/// The dual of a program whose S(x) has a kernel. Each equation of the kernel has a free unknown,
/// and the blocks lack its pivots.
struct Reduced<'a, T> {
    program: &'a FloatProgram<T>,
    kernel: &'a Kernel,
    partition: Partition,
    sdp: Sdp<T>,
}

impl<'a, T: Real> Reduced<'a, T> {
    /// If `has_objective`, a last equation gives a multiple of a last free unknown the value ⟨F₀,
    /// Y⟩.
    fn new(
        program: &'a FloatProgram<T>,
        kernel: &'a Kernel,
        has_objective: bool,
        control: &Control,
    ) -> Result<Self> {
        let drop_pivots = |rows: &Vec<usize>| {
            rows.iter().copied().filter(|&row| !kernel.is_pivot(row)).collect_vec()
        };
        let blocks =
            program.partition.blocks.iter().map(drop_pivots).filter(|rows| !rows.is_empty());
        let partition = Partition::new(program.side(), blocks.collect());
        let block_sizes = partition.blocks.iter().map(Vec::len).collect_vec();
        let entry_count = block_sizes.iter().map(|side| side * side).sum();
        control.check_limit(
            "the number of entries in the blocks",
            entry_count,
            MAX_MATRIX_BYTES / size_of::<T>(),
        )?;
        let free_count = kernel.equations.len() + usize::from(has_objective);
        let row_count = program.objective.len() + usize::from(has_objective);
        let mut triplets = sprs::TriMat::new((row_count, free_count + partition.count_entries()));
        for (row, index) in
            (1..program.matrices.len()).chain(has_objective.then_some(0)).enumerate()
        {
            for entry in &program.matrices[index] {
                if !kernel.is_pivot(entry.row) && !kernel.is_pivot(entry.column) {
                    let column = free_count + partition.get_index(entry.row, entry.column);
                    triplets.add_triplet(row, column, entry.get_weight());
                }
            }
            for (equation, value) in kernel.products.get(index).into_iter().flat_map(|p| p.terms())
            {
                triplets.add_triplet(row, equation.variables()[0], rational_to_real(&value));
            }
        }
        let mut values = vec![T::ZERO; kernel.equations.len()];
        if has_objective {
            // A coefficient as large as the others of its equation is a safe pivot.
            let unit = T::from(compute_norm(&program.matrices[0]).max(1.0));
            triplets.add_triplet(row_count - 1, values.len(), -unit);
            values.push(unit);
        }
        let target = program.objective.iter().copied().pad_using(row_count, |_| T::ZERO).collect();
        Ok(Self {
            program,
            kernel,
            partition,
            sdp: Sdp { matrix: triplets.to_csc(), target, values, block_sizes },
        })
    }

    fn iter_indices(&self) -> impl Iterator<Item = usize> {
        self.partition
            .iter_positions()
            .map(|(row, column)| self.program.partition.get_index(row, column))
    }

    /// Returns the Y that has these `unknowns`. It is right if the kernel has only opposite rows.
    fn expand_dual(&self, unknowns: &[T]) -> Vec<T> {
        let mut dual = self.program.build_zero();
        let (free, entries) = unknowns.split_at(self.sdp.values.len());
        izip!(self.iter_indices(), entries).for_each(|(index, &value)| dual[index] = value);
        for (&(row, _), &value) in izip!(&self.kernel.equations, free) {
            dual[self.program.partition.get_index(row, row)] = value;
        }
        self.kernel.balance_opposite_rows(self.program, &mut dual);
        dual
    }
}

impl<T: Real> FloatProgram<T> {
    /// Runs the solver until the relative gap is `tolerance`, from the x and Y of `start` if there
    /// is one. If it fails, the path has only x = 0 and Y = 0.
    pub fn trace_path(
        &self,
        kernel: &Kernel,
        start: Option<&Path<T>>,
        tolerance: f64,
        control: &Control,
    ) -> Result<Path<T>> {
        control.begin_stage("solving", 1);
        let reduced = Reduced::new(self, kernel, true, control)?;
        let free = vec![T::ZERO; reduced.sdp.values.len()];
        let start = start.and_then(|start| start.points.last().zip(start.duals.last())).map(
            |(point, dual)| {
                let entries = reduced.iter_indices().map(|index| dual[index]);
                Point { unknowns: free.into_iter().chain(entries).collect(), duals: point.clone() }
            },
        );
        let path =
            catch_undecided(trace_central_path(&reduced.sdp, start.as_ref(), tolerance, control))?;
        let (rows, columns) = reduced.sdp.matrix.shape();
        let path = path.unwrap_or_else(|_| {
            vec![Point { unknowns: vec![T::ZERO; columns], duals: vec![T::ZERO; rows] }]
        });
        let split = |Point { unknowns, mut duals }| {
            duals.truncate(self.objective.len());
            (duals, reduced.expand_dual(&unknowns))
        };
        let (points, duals) = path.into_iter().map(split).unzip();
        Ok(Path { points, duals })
    }

    /// Returns a Y that meets the equations, with about as large a least eigenvalue as any.
    pub fn find_interior_dual(&self, kernel: &Kernel, control: &Control) -> Result<Option<Vec<T>>> {
        let reduced = Reduced::new(self, kernel, false, control)?;
        let point = catch_undecided(find_interior_point(&reduced.sdp, control))?;
        Ok(point
            .ok()
            .map(|(_, point)| point)
            .filter(Point::is_finite)
            .map(|point| reduced.expand_dual(&point.unknowns)))
    }
}
