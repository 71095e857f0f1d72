"""Tensor completion and inequalities by sum of squares, with every claim checked in exact
arithmetic.

`complete` fills in an array, `prove` and `minimize` decide statements, and `verify` checks a saved
certificate. `Program` finds unknown polynomials, and `solve_sdp` bounds a semidefinite program.
`generate`, `judge` and `sweep` experiment on planted tensors. `save` and `load` keep a whole
result, and `record` makes an artifact to publish.
"""

from ._certificate import Certificate
from ._complete import Completion, complete
from ._errors import Error, InputError, InternalError, LimitError, Rejected, Undecided
from ._expectation import PseudoExpectation
from ._given import certify_gram_matrices, certify_pseudo_distribution
from ._gram import GramMatrix
from ._native import VERSION as __version__
from ._paper import Judgement, Sweep, generate, judge, sweep
from ._program import Program, Solution, solve_program
from ._prove import Proof, maximize, minimize, prove
from ._record import record
from ._sdp import solve_sdp
from ._storage import load, save
from ._tensor_expectation import TensorExpectation
from ._tensors import Entries
from ._verify import verify

__all__ = [
    "Certificate",
    "Completion",
    "Entries",
    "Error",
    "GramMatrix",
    "InputError",
    "InternalError",
    "Judgement",
    "LimitError",
    "Program",
    "Proof",
    "PseudoExpectation",
    "Rejected",
    "Solution",
    "Sweep",
    "TensorExpectation",
    "Undecided",
    "__version__",
    "certify_gram_matrices",
    "certify_pseudo_distribution",
    "complete",
    "generate",
    "judge",
    "load",
    "maximize",
    "minimize",
    "prove",
    "record",
    "save",
    "solve_program",
    "solve_sdp",
    "sweep",
    "verify",
]
