"""The Gram matrices of a proof about a tensor (SPEC section 5.5). This is imported only when SymPy
is in use.
"""

from __future__ import annotations

from typing import Any

import sympy

from ._gram import GramMatrix, decode_matrix
from ._polynomials import decode_polynomial
from ._tensor_expectation import create_symbol
from ._tensor_proof import TensorProof


def build_target(proof: TensorProof, vectors: list[list[Any]], variables: list[Any]) -> Any:
    """Return the objective of the program less 2 T(x, y, z), as in rule K2."""
    x_norm, y_norm, z_norm = (sympy.Add(*(item**2 for item in vector)) for vector in vectors)
    dual_terms = (
        sympy.Mul(-2 * value, *(variables[index] for index in monomial))
        for value, monomial in zip(proof.compute_gram_dual(), proof.list_support_monomials())
    )
    return sympy.Add(x_norm, y_norm * z_norm if proof.degree == 4 else z_norm, *dual_terms)


def list_gram_matrices(proof: TensorProof) -> list[GramMatrix]:
    """Return the blocks of `proof`, whose dual solution is a `GramProof`."""
    vectors = [
        [create_symbol(proof, role, indices) for indices in slices.tolist()]
        for role, slices in enumerate(proof.slices)
    ]
    variables = [symbol for vector in vectors for symbol in vector]
    target = build_target(proof, vectors, variables)
    return [
        GramMatrix(
            [decode_polynomial(item, variables) for item in gram["basis"]],
            decode_matrix(gram),
            sympy.Integer(1),
            "dual inequality",
            target,
        )
        for gram in proof.dual["gram"]["blocks"]
        if gram["basis"]
    ]
