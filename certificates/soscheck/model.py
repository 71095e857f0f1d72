"""The types of section 2. Fields are in the order of the grammar."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Union

from .polynomial import Polynomial


class Gram(NamedTuple):
    basis: list[Polynomial]
    denominator: int
    rows: list[list[int]]
    kernel: list[list[int]]


class TensorStatement(NamedTuple):
    shape: list[int]
    roles: list[int | list[int]]
    degree: int
    penalty: Fraction | None
    entries: list[tuple[list[int], Fraction]]

    def get_role_axes(self) -> list[list[int]]:
        """The axes of each role."""
        return [[role] if isinstance(role, int) else role for role in self.roles]


class Term(NamedTuple):
    weight: Fraction
    vectors: list[list[int]]


class Dyadic(NamedTuple):
    bits: int
    values: list[int]


class Repair(NamedTuple):
    pairs: Dyadic
    y: Dyadic
    z: Dyadic


class Direct(NamedTuple):
    """The route `direct`."""


class RowSums(NamedTuple):
    """The route `row-sums`."""


class Compressed(NamedTuple):
    kappa: Fraction


class Probes(NamedTuple):
    low: Fraction
    high: Fraction
    steps: int


class Core(NamedTuple):
    slices: list[list[int]]


class Dual(NamedTuple):
    tensor: Dyadic
    theta: Fraction
    squares: list[Dyadic]
    repairs: list[Repair]
    route: Direct | Compressed | RowSums | Probes


class Recovery(NamedTuple):
    terms: list[Term]
    dual: Dual
    factor_margin: Fraction
    jacobian_margin: Fraction
    spectral_margin: Fraction
    jacobian_route: Core | Probes | None
    empty_slices: list[int] | None


class Stability(NamedTuple):
    recovery: Recovery
    delta: Fraction
    radius: Fraction


class GramProof(NamedTuple):
    blocks: list[Gram]
    sphere: Polynomial


class KernelRecovery(NamedTuple):
    terms: list[Term]
    gram: GramProof


class Moments(NamedTuple):
    scale: Fraction
    matrix: Dyadic
    coefficients: Dyadic


class Lower(NamedTuple):
    value: Fraction
    witness: Dual | GramProof


class Upper(NamedTuple):
    value: Fraction
    witness: list[Term] | Moments


class Bounds(NamedTuple):
    lower: Lower
    upper: Upper | None


class NonRecovery(NamedTuple):
    terms: list[Term]
    lower: Lower
    upper: Upper


class Basis(NamedTuple):
    denominator: int
    rows: list[list[int]]


class Update(NamedTuple):
    line: int
    level: int | None
    support: list[int]


class Pass(NamedTuple):
    axes: list[int]
    bases: list[Basis]
    seed: list[int]
    rounds: list[list[Update]]


class Identifiability(NamedTuple):
    noise: Fraction
    weights: list[Fraction]
    factors: list[list[list[int]]]
    passes: list[Pass]


class Fact(NamedTuple):
    polynomial: Polynomial
    relation: str


class PolynomialStatement(NamedTuple):
    """A goal that is a `Fact` is to be proved, and a `Polynomial` is to be minimised."""

    variables: list[str]
    hypotheses: list[Fact]
    goal: Fact | Polynomial


class Product(NamedTuple):
    facts: list[int]
    gram: Gram


class Multiple(NamedTuple):
    fact: int
    multiplier: Polynomial


class Contradiction(NamedTuple):
    margin: Fraction
    strict: list[int]
    products: list[Product]
    multiples: list[Multiple]


class Deduction(NamedTuple):
    fact: Fact
    contradiction: Contradiction


class Use(NamedTuple):
    lemma: int
    substitution: list[Polynomial]
    premises: list[int]


class Argument(NamedTuple):
    steps: list[Deduction | Use]
    conclusion: Contradiction


class Lemma(NamedTuple):
    name: str
    statement: PolynomialStatement
    written: Written | None
    argument: Argument


class Derivation(NamedTuple):
    lemmas: list[Lemma]
    argument: Argument


class Refutation(NamedTuple):
    point: list[Fraction]


class Box(NamedTuple):
    """The proof `refuted-in-box`, or the `box` of a `minimum` or an `attained`."""

    ends: list[tuple[Fraction, Fraction]]
    solved: list[tuple[int, int]]
    inverse: list[list[Fraction]] | None


class Minimum(NamedTuple):
    lower: Fraction
    derivation: Derivation
    point: list[Fraction] | None
    box: Box | None


class Attained(NamedTuple):
    point: list[Fraction] | None
    box: Box | None


# Each form admits every identity that the forms before it admit.
FORMS = ("plain", "putinar", "products")


class Obstruction(NamedTuple):
    form: str
    degree: int
    moments: list[int]
    kernels: list[list[list[int]]]


class Constant(NamedTuple):
    value: Fraction


class Variable(NamedTuple):
    number: int


class Power(NamedTuple):
    exponent: Fraction


class Operation(NamedTuple):
    """A node `sum`, `product`, `min`, `max` or `apply`, with the number of its operands."""

    name: str
    operands: int


Node = Union[Constant, Variable, Power, Operation]


class Comparison(NamedTuple):
    left: list[Node]
    sign: str
    right: list[Node]


class Objective(NamedTuple):
    """A written goal whose `direction` is `minimize` or `maximize`."""

    direction: str
    nodes: list[Node]


class Conjunction(NamedTuple):
    """The written goal `prove-all`."""

    disjunctions: list[list[Comparison]]


class WrittenTerm(NamedTuple):
    name: str
    expression: list[Node]


class Written(NamedTuple):
    variables: list[str]
    hypotheses: list[list[Comparison]]
    goal: list[Comparison] | Conjunction | Objective
    labels: list[str] | None = None
    terms: Sequence[WrittenTerm] = ()

    def get_goal_disjunctions(self) -> list[list[Comparison]]:
        """The lists of comparisons of `goal`. An objective has none."""
        if isinstance(self.goal, Objective):
            return []
        return self.goal.disjunctions if isinstance(self.goal, Conjunction) else [self.goal]


# The nonzero entries (row, column, value) of the lower triangle of a symmetric matrix.
SdpEntries = list[tuple[int, int, Fraction]]


class SdpStatement(NamedTuple):
    side: int
    objective: list[Fraction]
    matrices: list[SdpEntries]


class SdpUpper(NamedTuple):
    value: Fraction
    denominator: int
    point: list[int]
    kernel: list[tuple[int, list[tuple[int, int]]]]


class SdpLower(NamedTuple):
    value: Fraction
    face: list[list[tuple[int, int]]] | None
    denominator: int
    factor: list[list[int]]
    shift: Fraction
    dependent: list[tuple[int, list[tuple[int, Fraction]]]]
    multipliers: list[tuple[int, Fraction]]
    margin: Fraction


class SdpBounds(NamedTuple):
    lower: SdpLower | None
    upper: SdpUpper | None


class PrimalInfeasibility(NamedTuple):
    lower: SdpLower


class DualInfeasibility(NamedTuple):
    upper: SdpUpper


class Unknown(NamedTuple):
    name: str
    basis: list[Polynomial]


class Requirement(NamedTuple):
    hypotheses: list[Fact]
    goal: Fact


class ProgramObjective(NamedTuple):
    """The `Objective` of section 2, whose `direction` is `minimize` or `maximize`."""

    direction: str
    polynomial: Polynomial


class ProgramStatement(NamedTuple):
    variables: list[str]
    unknowns: list[Unknown]
    constraints: list[Requirement]
    objective: ProgramObjective | None

    def count_coefficients(self) -> int:
        """The total length of the bases of `unknowns`."""
        return sum(len(unknown.basis) for unknown in self.unknowns)


class Feasibility(NamedTuple):
    values: list[Fraction]
    lemmas: list[Lemma]


class ProgramObstruction(NamedTuple):
    """The proof `program-no-proof`."""

    obstructions: list[Obstruction]


class DataAxis(NamedTuple):
    """An element of the `axes` of `DataLabels`."""

    name: str
    length: int
    labels: list[str] | None


class DataLabels(NamedTuple):
    axes: list[DataAxis]
    value: str
    base: int


class Description(NamedTuple):
    version: str
    seed: int
    options: list[str]
    note: str | None
    data: DataLabels | None


class Certificate(NamedTuple):
    format: str
    claim: str
    statement: TensorStatement | PolynomialStatement | SdpStatement | ProgramStatement
    written: Written | None
    proof: object
    identifiability: Identifiability | None
    description: Description | None
