"""From a JSON value to a `Certificate`: the records, choices and spellings of rule F1."""

from __future__ import annotations

import re
from collections.abc import Callable
from fractions import Fraction
from math import gcd
from typing import cast

from . import model
from .parsers import (
    make_array_parser,
    make_choice_parser,
    make_keyword_parser,
    make_mismatch_error,
    make_pair_parser,
    make_range_parser,
    make_record_parser,
    parse_string,
)
from .polynomial import Polynomial
from .verdict import require

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,9999}")

# The interpreter may refuse to convert more than 640 digits at once.
_CHUNK_DIGITS = 600


def _parse_integer(value: object) -> int:
    if not isinstance(value, str) or not _INTEGER.fullmatch(value):
        raise make_mismatch_error("an Integer: a string of at most 10000 plain digits", value)
    if len(value) <= _CHUNK_DIGITS:
        return int(value)
    digits = value.lstrip("-")
    magnitude = 0
    for start in range(0, len(digits), _CHUNK_DIGITS):
        chunk = digits[start : start + _CHUNK_DIGITS]
        magnitude = magnitude * 10 ** len(chunk) + int(chunk)
    return -magnitude if value[0] == "-" else magnitude


def _parse_number(value: object) -> Fraction:
    if not isinstance(value, str) or "/" not in value:
        return Fraction(_parse_integer(value))
    numerator, denominator = map(_parse_integer, value.split("/", 1))
    if denominator <= 1 or (number := Fraction(numerator, denominator)).denominator != denominator:
        raise make_mismatch_error("a fraction in lowest terms with a denominator above 1", value)
    return number


_parse_index = make_range_parser("an Index", 0, 1 << 64)
_parse_int64 = make_range_parser("an Int64", -(1 << 63), 1 << 63)
_parse_indices = make_array_parser(_parse_index)
_parse_integers = make_array_parser(_parse_integer)
_parse_terms_and_denominator = make_pair_parser(
    make_array_parser(make_pair_parser(_parse_integer, _parse_indices)), _parse_integer
)


def _parse_polynomial(value: object) -> Polynomial:
    terms, denominator = _parse_terms_and_denominator(value)
    previous: tuple[int, list[int]] = (-1, [])
    common_divisor = denominator
    for numerator, monomial in terms:
        require(numerator != 0, "F1", "a polynomial has a zero term")
        require(monomial == sorted(monomial), "F1", "the variables of a monomial are out of order")
        require(
            previous < (len(monomial), monomial),
            "F1",
            "a term of a polynomial is repeated or out of order",
        )
        previous = (len(monomial), monomial)
        common_divisor = gcd(common_divisor, numerator)
    require(
        denominator > 0 and common_divisor == 1,
        "F1",
        "a polynomial does not have its least positive denominator",
    )
    return Polynomial({tuple(monomial): numerator for numerator, monomial in terms}, denominator)


_parse_gram = make_record_parser(
    model.Gram,
    basis=make_array_parser(_parse_polynomial),
    denominator=_parse_integer,
    rows=make_array_parser(_parse_integers),
    kernel=make_array_parser(_parse_integers),
)

_parse_tensor_statement = make_record_parser(
    model.TensorStatement,
    optional="penalty",
    shape=_parse_indices,
    roles=make_array_parser(
        lambda value: _parse_indices(value) if isinstance(value, list) else _parse_index(value), 3
    ),
    degree=_parse_index,
    penalty=_parse_number,
    entries=make_array_parser(make_pair_parser(_parse_indices, _parse_number)),
)
_parse_terms = make_array_parser(
    make_record_parser(
        model.Term, weight=_parse_number, vectors=make_array_parser(_parse_integers, 3)
    )
)
_parse_dyadic = make_record_parser(
    model.Dyadic,
    bits=make_range_parser("an Index below 2^32", 0, 1 << 32),
    values=make_array_parser(_parse_int64),
)
_parse_probes = make_record_parser(
    model.Probes, low=_parse_number, high=_parse_number, steps=_parse_index
)
_parse_route = make_choice_parser(
    {
        "direct": make_record_parser(model.Direct),
        "compressed": lambda value: model.Compressed(_parse_number(value)),
        "row-sums": make_record_parser(model.RowSums),
        "probes": _parse_probes,
    }
)
_parse_dual = make_record_parser(
    model.Dual,
    tensor=_parse_dyadic,
    theta=_parse_number,
    squares=make_array_parser(_parse_dyadic),
    repairs=make_array_parser(
        make_record_parser(model.Repair, pairs=_parse_dyadic, y=_parse_dyadic, z=_parse_dyadic)
    ),
    route=_parse_route,
)
_parse_recovery = make_record_parser(
    model.Recovery,
    optional="jacobian_route empty_slices",
    terms=_parse_terms,
    dual=_parse_dual,
    factor_margin=_parse_number,
    jacobian_margin=_parse_number,
    spectral_margin=_parse_number,
    jacobian_route=make_choice_parser(
        {
            "core": lambda value: model.Core(make_array_parser(_parse_indices, 3)(value)),
            "probes": _parse_probes,
        }
    ),
    empty_slices=_parse_indices,
)
_parse_gram_proof = make_record_parser(
    model.GramProof, blocks=make_array_parser(_parse_gram), sphere=_parse_polynomial
)
_parse_moments = make_record_parser(
    model.Moments, scale=_parse_number, matrix=_parse_dyadic, coefficients=_parse_dyadic
)
_parse_lower = make_record_parser(
    model.Lower,
    value=_parse_number,
    witness=make_choice_parser({"dual": _parse_dual, "gram": _parse_gram_proof}),
)
_parse_upper = make_record_parser(
    model.Upper,
    value=_parse_number,
    witness=make_choice_parser({"terms": _parse_terms, "moments": _parse_moments}),
)


def _parse_update(value: object) -> model.Update:
    if not isinstance(value, list) or len(value) != 3:
        raise make_mismatch_error("an array of 3 elements", value)
    line, level, support = value
    return model.Update(
        _parse_index(line), None if level is None else _parse_int64(level), _parse_indices(support)
    )


_parse_basis = make_record_parser(
    model.Basis, denominator=_parse_integer, rows=make_array_parser(_parse_integers)
)
_parse_pass = make_record_parser(
    model.Pass,
    axes=_parse_indices,
    bases=make_array_parser(_parse_basis, 2),
    seed=_parse_indices,
    rounds=make_array_parser(make_array_parser(_parse_update)),
)
_parse_identifiability = make_record_parser(
    model.Identifiability,
    noise=_parse_number,
    weights=make_array_parser(_parse_number),
    factors=make_array_parser(make_array_parser(_parse_integers)),
    passes=make_array_parser(_parse_pass),
)

_parse_fact = make_record_parser(
    model.Fact, polynomial=_parse_polynomial, relation=make_keyword_parser(">=", ">", "=", "!=")
)
_parse_polynomial_statement = make_record_parser(
    model.PolynomialStatement,
    variables=make_array_parser(parse_string),
    hypotheses=make_array_parser(_parse_fact),
    goal=make_choice_parser({"prove": _parse_fact, "minimize": _parse_polynomial}),
)
_parse_contradiction = make_record_parser(
    model.Contradiction,
    margin=_parse_number,
    strict=_parse_indices,
    products=make_array_parser(
        make_record_parser(model.Product, facts=_parse_indices, gram=_parse_gram)
    ),
    multiples=make_array_parser(
        make_record_parser(model.Multiple, fact=_parse_index, multiplier=_parse_polynomial)
    ),
)
_parse_step = make_choice_parser(
    {
        "deduce": make_record_parser(
            model.Deduction, fact=_parse_fact, contradiction=_parse_contradiction
        ),
        "use": make_record_parser(
            model.Use,
            lemma=_parse_index,
            substitution=make_array_parser(_parse_polynomial),
            premises=_parse_indices,
        ),
    }
)
_parse_argument = make_record_parser(
    model.Argument, steps=make_array_parser(_parse_step), conclusion=_parse_contradiction
)
_parse_obstruction = make_record_parser(
    model.Obstruction,
    form=make_keyword_parser(*model.FORMS),
    degree=_parse_index,
    moments=_parse_integers,
    kernels=make_array_parser(make_array_parser(_parse_integers)),
)
_parse_point = make_array_parser(_parse_number)
_parse_box = make_record_parser(
    model.Box,
    optional="inverse",
    ends=make_array_parser(make_pair_parser(_parse_number, _parse_number)),
    solved=make_array_parser(make_pair_parser(_parse_index, _parse_index)),
    inverse=make_array_parser(make_array_parser(_parse_number)),
)


def _make_operation_parser(name: str) -> Callable[[object], model.Operation]:
    return lambda value: model.Operation(name, _parse_index(value))


def _parse_application(value: object) -> model.Operation:
    name = make_keyword_parser("negative", "quotient", "abs")(value)
    return model.Operation(name, 2 if name == "quotient" else 1)


_parse_node = make_choice_parser(
    {
        "number": lambda value: model.Constant(_parse_number(value)),
        "variable": lambda value: model.Variable(_parse_index(value)),
        **{name: _make_operation_parser(name) for name in ("sum", "product", "min", "max")},
        "power": lambda value: model.Power(_parse_number(value)),
        "apply": _parse_application,
    }
)
_parse_nodes = cast("Callable[[object], list[model.Node]]", make_array_parser(_parse_node))
_parse_sign = make_keyword_parser(">=", ">", "<=", "<", "=", "!=")
_parse_comparisons = make_array_parser(
    make_record_parser(model.Comparison, left=_parse_nodes, sign=_parse_sign, right=_parse_nodes)
)
_parse_written = make_record_parser(
    model.Written,
    optional="labels",
    default_empty="terms",
    variables=make_array_parser(parse_string),
    hypotheses=make_array_parser(_parse_comparisons),
    goal=make_choice_parser(
        {
            "prove": _parse_comparisons,
            "prove-all": lambda value: model.Conjunction(
                make_array_parser(_parse_comparisons)(value)
            ),
            "minimize": lambda value: model.Objective("minimize", _parse_nodes(value)),
            "maximize": lambda value: model.Objective("maximize", _parse_nodes(value)),
        }
    ),
    labels=make_array_parser(parse_string),
    terms=make_array_parser(
        make_record_parser(model.WrittenTerm, name=parse_string, expression=_parse_nodes)
    ),
)
_parse_lemma = make_record_parser(
    model.Lemma,
    optional="written",
    name=parse_string,
    statement=_parse_polynomial_statement,
    written=_parse_written,
    argument=_parse_argument,
)
_parse_derivation = make_record_parser(
    model.Derivation, lemmas=make_array_parser(_parse_lemma), argument=_parse_argument
)


def _parse_sdp_entry(value: object) -> tuple[int, int, Fraction]:
    if not isinstance(value, list) or len(value) != 3:
        raise make_mismatch_error("an array of 3 elements", value)
    return _parse_index(value[0]), _parse_index(value[1]), _parse_number(value[2])


_parse_sdp_statement = make_record_parser(
    model.SdpStatement,
    side=_parse_index,
    objective=make_array_parser(_parse_number),
    matrices=make_array_parser(make_array_parser(_parse_sdp_entry)),
)
_parse_sparse_vector = make_array_parser(make_pair_parser(_parse_index, _parse_integer))
_parse_sdp_upper = make_record_parser(
    model.SdpUpper,
    default_empty="kernel",
    value=_parse_number,
    denominator=_parse_integer,
    point=_parse_integers,
    kernel=make_array_parser(make_pair_parser(_parse_index, _parse_sparse_vector)),
)
_parse_combination = make_array_parser(make_pair_parser(_parse_index, _parse_number))
_parse_sdp_lower = make_record_parser(
    model.SdpLower,
    optional="face",
    default_empty="multipliers",
    value=_parse_number,
    face=make_array_parser(_parse_sparse_vector),
    denominator=_parse_integer,
    factor=make_array_parser(_parse_integers),
    shift=_parse_number,
    dependent=make_array_parser(make_pair_parser(_parse_index, _parse_combination)),
    multipliers=_parse_combination,
    margin=_parse_number,
)

_parse_unknown = make_record_parser(
    model.Unknown, name=parse_string, basis=make_array_parser(_parse_polynomial)
)
_parse_requirement = make_record_parser(
    model.Requirement, hypotheses=make_array_parser(_parse_fact), goal=_parse_fact
)
_parse_program_statement = make_record_parser(
    model.ProgramStatement,
    optional="objective",
    variables=make_array_parser(parse_string),
    unknowns=make_array_parser(_parse_unknown),
    constraints=make_array_parser(_parse_requirement),
    objective=make_choice_parser(
        {
            "minimize": lambda value: model.ProgramObjective("minimize", _parse_polynomial(value)),
            "maximize": lambda value: model.ProgramObjective("maximize", _parse_polynomial(value)),
        }
    ),
)

_parse_proof = make_choice_parser(
    {
        "exact": _parse_recovery,
        "exact-gram": make_record_parser(
            model.KernelRecovery, terms=_parse_terms, gram=_parse_gram_proof
        ),
        "stable": make_record_parser(
            model.Stability, recovery=_parse_recovery, delta=_parse_number, radius=_parse_number
        ),
        "bounds": make_record_parser(
            model.Bounds, optional="upper", lower=_parse_lower, upper=_parse_upper
        ),
        "not-recovered": make_record_parser(
            model.NonRecovery, terms=_parse_terms, lower=_parse_lower, upper=_parse_upper
        ),
        "proved": _parse_derivation,
        "refuted": lambda value: model.Refutation(_parse_point(value)),
        "no-proof": _parse_obstruction,
        "minimum": make_record_parser(
            model.Minimum,
            optional="point box",
            lower=_parse_number,
            derivation=_parse_derivation,
            point=_parse_point,
            box=_parse_box,
        ),
        "attained": make_record_parser(
            model.Attained, optional="point box", point=_parse_point, box=_parse_box
        ),
        "refuted-in-box": _parse_box,
        "sdp-bounds": make_record_parser(
            model.SdpBounds, optional="lower upper", lower=_parse_sdp_lower, upper=_parse_sdp_upper
        ),
        "primal-infeasible": lambda value: model.PrimalInfeasibility(_parse_sdp_lower(value)),
        "dual-infeasible": lambda value: model.DualInfeasibility(_parse_sdp_upper(value)),
        "feasible": make_record_parser(
            model.Feasibility,
            values=make_array_parser(_parse_number),
            lemmas=make_array_parser(_parse_lemma),
        ),
        "program-no-proof": lambda value: model.ProgramObstruction(
            make_array_parser(_parse_obstruction)(value)
        ),
    }
)
_parse_axis = make_record_parser(
    model.DataAxis,
    optional="labels",
    name=parse_string,
    length=_parse_index,
    labels=make_array_parser(parse_string),
)
_parse_description = make_record_parser(
    model.Description,
    optional="note data",
    version=parse_string,
    seed=_parse_index,
    options=make_array_parser(parse_string),
    note=parse_string,
    data=make_record_parser(
        model.DataLabels, axes=make_array_parser(_parse_axis), value=parse_string, base=_parse_index
    ),
)
_parse_certificate = make_record_parser(
    model.Certificate,
    optional="written identifiability description",
    format=make_keyword_parser("soscert/1"),
    claim=parse_string,
    statement=make_choice_parser(
        {
            "tensor": _parse_tensor_statement,
            "polynomial": _parse_polynomial_statement,
            "sdp": _parse_sdp_statement,
            "program": _parse_program_statement,
        }
    ),
    written=_parse_written,
    proof=_parse_proof,
    identifiability=_parse_identifiability,
    description=_parse_description,
)


def parse_certificate(value: object) -> model.Certificate:
    """Rule F1: the value is a `Certificate`."""
    return _parse_certificate(value)
