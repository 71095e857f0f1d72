//! Tensors with any number of axes, as 3-tensors (SPEC section 5.1).

use super::Problem;
use crate::cost::Work;
use crate::exact::count_words;
use crate::format::{Role, TensorStatement, Term};
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::Zero;

impl Role {
    /// The axes that play the role.
    pub fn axes(&self) -> &[usize] {
        match self {
            Self::Axis(axis) => std::slice::from_ref(axis),
            Self::Axes(axes) => axes,
        }
    }

    /// The index of the slice that contains `position`.
    pub fn slice_index(&self, shape: &[usize], position: &[usize]) -> usize {
        self.axes().iter().fold(0, |slice, &axis| slice * shape[axis] + position[axis])
    }

    /// Each axis with its index in a slice, from the last axis to the first.
    pub fn unravel_index(
        &self,
        shape: &[usize],
        mut slice: usize,
    ) -> impl Iterator<Item = (usize, usize)> {
        self.axes().iter().rev().map(move |&axis| {
            let index = slice % shape[axis];
            slice /= shape[axis];
            (axis, index)
        })
    }
}

impl TensorStatement {
    /// Rule S1, for the shape and the roles.
    pub(super) fn check_roles(&self) -> Checked {
        let Self { shape, roles, .. } = self;
        let mut axes: Vec<usize> = roles.iter().flat_map(Role::axes).copied().collect();
        axes.sort_unstable();
        require!(
            "S1",
            axes.into_iter().eq(0..shape.len()),
            "roles should name each of the {} axes once",
            shape.len()
        );
        for role in roles {
            let is_short = matches!(role, Role::Axes(axes) if axes.len() < 2);
            require!("S1", !is_short, "a role that is a list should have at least two axes");
            let length = role
                .axes()
                .iter()
                .try_fold(1usize, |length, &axis| length.checked_mul(shape[axis]));
            require!(
                "S1",
                length.is_some(),
                "the axes {:?} have too many slices to number",
                role.axes()
            );
        }
        Ok(())
    }

    /// The numbers of slices of x, y and z. The statement must meet rule S1.
    pub fn role_lengths(&self) -> [usize; 3] {
        self.roles.each_ref().map(|role| role.axes().iter().map(|&axis| self.shape[axis]).product())
    }

    /// The slices of x, y and z that hold a position.
    pub fn fold_position(&self, position: &[usize]) -> [usize; 3] {
        self.roles.each_ref().map(|role| role.slice_index(&self.shape, position))
    }
}

/// Whether a nonzero matrix, given by rows of this length, has rank one.
fn has_rank_one(matrix: &[BigInt], width: usize) -> bool {
    let pivot = matrix.iter().position(|entry| !entry.is_zero()).unwrap_or(0);
    let (row, column) = (&matrix[pivot - pivot % width..], pivot % width);
    let is_multiple = |other: &[BigInt]| {
        other.iter().zip(row).all(|(x, y)| x * &row[column] == y * &other[column])
    };
    matrix.chunks(width).all(is_multiple)
}

impl Problem<'_> {
    /// For each axis, the indices that some entry has, in ascending order.
    pub fn find_occupied_indices(&self) -> Vec<Vec<usize>> {
        let TensorStatement { shape, roles, .. } = self.statement;
        let mut occupied = vec![Vec::new(); shape.len()];
        for (role, slices) in roles.iter().zip(&self.slices) {
            let indices = slices.iter().flat_map(|&slice| role.unravel_index(shape, slice));
            indices.for_each(|(axis, index)| occupied[axis].push(index));
        }
        for indices in &mut occupied {
            indices.sort_unstable();
            indices.dedup();
        }
        occupied
    }

    /// For each axis, the number of its indices that no entry has.
    pub fn count_empty_slices(&self) -> Vec<usize> {
        self.statement
            .shape
            .iter()
            .zip(self.find_occupied_indices())
            .map(|(length, indices)| length - indices.len())
            .collect()
    }

    /// For x, y and z, the numbers of occupied indices of its axes, without those that are 1.
    pub fn compute_extents(&self) -> [Vec<usize>; 3] {
        let occupied = self.find_occupied_indices();
        let extents = |role: &Role| {
            role.axes().iter().map(|&axis| occupied[axis].len()).filter(|&n| n > 1).collect()
        };
        self.statement.roles.each_ref().map(extents)
    }

    /// Whether every slice of a role whose indices are all occupied holds an entry.
    pub fn is_covered(&self) -> bool {
        self.compute_extents().map(|extents| extents.iter().product::<usize>()) == self.dims
    }

    /// Rule E0: the empty slices are as stated, and the folding adds none.
    pub(super) fn check_empty_slices(&self, stated: Option<&[usize]>) -> Checked {
        let actual = self.count_empty_slices();
        let is_consistent =
            stated.map_or(actual.iter().all(|&count| count == 0), |stated| stated == actual);
        require!(
            "E0",
            is_consistent,
            "the axes have {actual:?} slices with no observation, which the proof does not state"
        );
        require!("E0", self.is_covered(), "a slice of the folded tensor holds no observation");
        Ok(())
    }

    /// Rule E7: the terms have rank one along every axis. They must meet rules E0 and S3.
    pub fn check_outer_products(&self, terms: &[Term], budget: &Budget) -> Checked {
        for (role, extents) in
            self.compute_extents().iter().enumerate().filter(|(_, extents)| extents.len() > 1)
        {
            for (term_index, term) in terms.iter().enumerate() {
                require!("E7", self.dims[2] > 1, "a matrix should not fold two axes into one");
                let vector = &term.vectors[role].0;
                let words = vector.iter().map(count_words).max().unwrap_or(0);
                budget.charge(Work::Entries { count: vector.len(), rank: extents.len(), words })?;
                // An array is an outer product if it has rank one as a matrix, for every split of
                // its axes in two.
                let is_outer_product = (1..extents.len())
                    .all(|split| has_rank_one(vector, extents[split..].iter().product()));
                require!(
                    "E7",
                    is_outer_product,
                    "term {term_index} is not an outer product of one vector for each axis"
                );
            }
        }
        Ok(())
    }
}
