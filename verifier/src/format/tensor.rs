//! Statements and proofs about tensor completion.

use super::{Gram, Integers, Number};
use crate::exact::is_identical;
use crate::{Polynomial, Rational};

/// An observation.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(from = "wire::Entry")]
pub struct Entry {
    /// One index for each axis, counted from 0.
    pub position: Vec<usize>,
    /// The observed value, in lowest terms.
    pub value: Rational,
}

mod wire {
    /// An observation: its position, counted from 0, and its value.
    #[derive(serde::Deserialize)]
    #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
    pub struct Entry(pub Vec<usize>, pub super::Number);
}

impl From<wire::Entry> for Entry {
    fn from(wire::Entry(position, Number(value)): wire::Entry) -> Self {
        Self { position, value }
    }
}

impl serde::Serialize for Entry {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.position, self.value.to_string()).serialize(serializer)
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position && is_identical(&self.value, &other.value)
    }
}

/// What plays x, y or z.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged, expecting = "a role should be an axis or a list of axes")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Role {
    /// One axis.
    Axis(usize),
    /// At least two axes, folded into one. The last runs fastest.
    Axes(Vec<usize>),
}

records! {
    /// A completion problem and the program that is applied to it.
    pub struct TensorStatement {
        /// The lengths of the axes, of which there are at least three. A matrix has an axis of
        /// length 1.
        pub shape: Vec<usize>,
        /// The axes that play x, y and z.
        pub roles: [Role; 3],
        /// The degree of the program, 4 or 6.
        pub degree: usize,
        /// λ, if the program is the penalised one.
        pub penalty: Option<Number>,
        /// The observations, in ascending order of position.
        #[cfg_attr(feature = "schema", schemars(with = "Vec<wire::Entry>"))]
        pub entries: Vec<Entry>,
    }

    /// The rank-one tensor `weight · x ⊗ y ⊗ z`.
    pub struct Term {
        /// A positive number.
        pub weight: Number,
        /// Nonzero vectors for x, y and z.
        pub vectors: [Integers; 3],
    }

    /// The vector `values / 2^bits`.
    pub struct Dyadic {
        /// At most 48.
        pub bits: u32,
        /// Each is below 2^(bits + 5) in absolute value.
        pub values: Vec<i64>,
    }

    /// The part `l (f ⊗ h)ᵀ + (f ⊗ h) lᵀ` of B.
    pub struct Repair {
        /// l, indexed by pairs.
        pub pairs: Dyadic,
        /// f, indexed like y.
        pub y: Dyadic,
        /// h, indexed like z.
        pub z: Dyadic,
    }

    /// T and B, from which S = I + B − B^Γ − TᵀT.
    pub struct Dual {
        /// T, one value for each entry of the statement.
        pub tensor: Dyadic,
        /// θ: B includes θ·TᵀT.
        pub theta: Number,
        /// B includes ppᵀ for each of these.
        pub squares: Vec<Dyadic>,
        /// The rest of B.
        pub repairs: Vec<Repair>,
        /// How the eigenvalues of S are to be bounded.
        pub route: Route,
    }

    /// A low-rank tensor, a nearly optimal dual solution, and the margins by which they meet the
    /// conditions.
    pub struct Recovery {
        /// The tensor X.
        pub terms: Vec<Term>,
        /// The dual solution.
        pub dual: Dual,
        /// s², below the eigenvalues of VᵀV.
        pub factor_margin: Number,
        /// σ², below the eigenvalues of JᵀJ + FFᵀ.
        pub jacobian_margin: Number,
        /// γ, below the eigenvalues of S + QQᵀ.
        pub spectral_margin: Number,
        /// How σ² is to be tested, if not on the whole matrix.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub jacobian_route: Option<JacobianRoute>,
        /// For each axis, the number of its indices that no entry has, unless there are none.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub empty_slices: Option<Vec<usize>>,
    }

    /// What a test of definiteness by random probes needs to know. Wrong numbers cannot make a
    /// false claim pass.
    pub struct Probes {
        /// A positive number below the eigenvalues.
        pub low: Number,
        /// A number above the eigenvalues.
        pub high: Number,
        /// The number of products with the matrix.
        pub steps: usize,
    }

    /// A recovery proof for data that are only nearly of low rank.
    pub struct Stability {
        /// The tensor X and its margins.
        pub recovery: Recovery,
        /// At least the Euclidean distance from X to the data on the observed positions.
        pub delta: Number,
        /// At least the Frobenius distance from X to every minimiser.
        pub radius: Number,
    }

    /// The program's objective, less twice a form T(x, y, z), as an explicit sum of squares.
    pub struct GramProof {
        /// The sums of squares.
        pub blocks: Vec<Gram>,
        /// The multiplier of ‖y‖² − 1, which is 0 at degree 4.
        pub sphere: Polynomial,
    }

    /// The paper's certificate.
    pub struct KernelRecovery {
        /// The tensor X.
        pub terms: Vec<Term>,
        /// Gram matrices, of which the first has exactly the kernel that X gives.
        pub gram: GramProof,
    }

    /// The moment matrix `scale · [C; I] W [C; I]ᵀ`, where W is the mean of `matrix` and its
    /// partial transpose.
    pub struct Moments {
        /// A positive number.
        pub scale: Number,
        /// The lower triangle of a symmetric matrix indexed by pairs, row after row.
        pub matrix: Dyadic,
        /// C, one value for each entry of the statement.
        pub coefficients: Dyadic,
    }

    /// A lower bound and its evidence.
    pub struct Lower {
        /// The bound.
        pub value: Number,
        /// The evidence.
        pub witness: LowerWitness,
    }

    /// An upper bound and its evidence.
    pub struct Upper {
        /// The bound.
        pub value: Number,
        /// The evidence.
        pub witness: UpperWitness,
    }

    /// Bounds on the optimum.
    pub struct Bounds {
        /// The lower bound.
        pub lower: Lower,
        /// The upper bound, if one is claimed.
        pub upper: Option<Upper>,
    }

    /// A tensor that matches the data and is not an optimum.
    pub struct NonRecovery {
        /// The tensor, on the whole shape.
        pub terms: Vec<Term>,
        /// A lower bound on its norm: on the optimum when all its entries are observed.
        pub lower: Lower,
        /// An upper bound on the optimum.
        pub upper: Upper,
    }

    /// A record with no fields.
    pub struct Nothing {}
}

choices! {
    /// A way to bound the eigenvalues of S.
    pub enum Route {
        /// Test S itself.
        Direct(Nothing),
        /// Test a small matrix, built with this ridge κ. B must consist of repairs.
        Compressed(Number),
        /// Bound ‖T‖ by row sums. B must be absent.
        RowSums(Nothing),
        /// Test S by random probes. B must have no squares, and θ must lie between 0 and 1.
        Probes(Probes),
    }

    /// A way to bound the eigenvalues of JᵀJ where that is too large to factor.
    pub enum JacobianRoute {
        /// Keep these slices of x, y and z, and the entries that lie in at most one other.
        Core([Vec<usize>; 3]),
        /// Test it by random probes.
        Probes(Probes),
    }

    /// Evidence for a lower bound.
    pub enum LowerWitness {
        /// A compact dual solution.
        Dual(Dual),
        /// Explicit Gram matrices.
        Gram(GramProof),
    }

    /// Evidence for an upper bound.
    pub enum UpperWitness {
        /// A sum of rank-one tensors.
        Terms(Vec<Term>),
        /// A moment matrix of degree 4.
        Moments(Moments),
    }
}
