"""The rules that relate a certificate's statement and lemmas to the statement as it is written
(section 6.5).
"""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from .limits import LOOP_STEPS, Budget
from .lowering import Lowered, Origin, lower_statement
from .model import Derivation, Fact, Lemma, Minimum, Obstruction, PolynomialStatement, Written
from .polynomial import Polynomial, serialize_polynomial
from .verdict import require

_StatementKey = tuple[tuple[str, ...], tuple[str, ...], str]


class WrittenMatch(NamedTuple):
    """How a certificate's statement and lemmas correspond to its written statement."""

    # Whether the statement is a definedness obligation, and not the statement of a list of the
    # goal or of the objective.
    is_definedness: bool
    # For a derivation, the index of the first lemma that states each earlier list of `prove-all`.
    list_lemma_indices: list[int]


def check_written(
    written: Written, statement: PolynomialStatement, claim: str, proof: object, budget: Budget
) -> WrittenMatch:
    """Rules L1 to L3."""
    lowered = lower_statement(written, budget)
    if claim == "refuted" and statement != lowered.main:
        origin = _find_refutable_origin(statement, lowered, budget)
        require(
            origin is not None,
            "L2",
            "the statement is neither the main statement nor a refutable obligation",
        )
        return WrittenMatch(is_definedness=origin is Origin.GOAL, list_lemma_indices=[])
    require(
        statement == lowered.main,
        "L2",
        "the statement is not the one that the written statement lowers to",
    )
    if isinstance(proof, Obstruction):
        require(
            statement.variables == written.variables,
            "L2",
            "no-proof needs a statement with no new variable",
        )
        require(
            isinstance(written.goal, list) and len(written.goal) <= 1,
            "L2",
            "no-proof needs the goal 'prove' with at most one comparison",
        )
    derivation = proof.derivation if isinstance(proof, Minimum) else proof
    list_lemma_indices: list[int] = []
    if isinstance(derivation, Derivation) and lowered.obligations:
        first_indices: dict[_StatementKey, int] = {}
        for index, lemma in enumerate(derivation.lemmas):
            first_indices.setdefault(_serialize_statement(lemma.statement, budget), index)
        list_keys = _check_obligations(lowered, first_indices, "L3", "no lemma states", budget)
        list_lemma_indices = [first_indices[key] for key in list_keys]
    return WrittenMatch(is_definedness=False, list_lemma_indices=list_lemma_indices)


def check_written_lemmas(lemmas: list[Lemma], budget: Budget) -> None:
    """Rule L4, for each of `lemmas` that has a `written`."""
    if all(lemma.written is None for lemma in lemmas):
        return
    earlier_keys: set[_StatementKey] = set()
    for index, lemma in enumerate(lemmas):
        if lemma.written is not None:
            lowered = lower_statement(lemma.written, budget)
            require(
                lemma.statement == lowered.main,
                "L4",
                f"the statement of lemma {index} is not the main statement of its written form",
            )
            reason_prefix = f"no lemma before lemma {index} states its"
            _check_obligations(lowered, earlier_keys, "L4", reason_prefix, budget)
        earlier_keys.add(_serialize_statement(lemma.statement, budget))


def _check_obligations(
    lowered: Lowered,
    lemma_keys: Container[_StatementKey],
    rule: str,
    reason_prefix: str,
    budget: Budget,
) -> list[_StatementKey]:
    """Reject under `rule` unless the key of each obligation is in `lemma_keys`.

    Returns the keys of the earlier lists of the goal.
    """
    list_keys = []
    for index, obligation in enumerate(lowered.obligations):
        key = _serialize_statement(lowered.build_statement(obligation), budget)
        require(
            key in lemma_keys,
            rule,
            f"{reason_prefix} obligation {index}, that {obligation.origin.value}",
        )
        if obligation.origin is Origin.LIST:
            list_keys.append(key)
    return list_keys


def _find_refutable_origin(
    statement: PolynomialStatement, lowered: Lowered, budget: Budget
) -> Origin | None:
    """The origin of the first refutable obligation that equals `statement`, or None."""
    key = _serialize_statement(statement, budget)
    for obligation in lowered.obligations:
        if (
            obligation.is_refutable()
            and obligation.variable_count == len(statement.variables)
            and _serialize_statement(lowered.build_statement(obligation), budget) == key
        ):
            return obligation.origin
    return None


def _serialize_statement(statement: PolynomialStatement, budget: Budget) -> _StatementKey:
    """A hash key that two statements share exactly if they are the same."""

    def serialize_part(part: Fact | Polynomial) -> str:
        polynomial, relation = part if isinstance(part, Fact) else (part, "minimize")
        return f"{relation} {serialize_polynomial(polynomial, budget)}"

    budget.charge_steps(LOOP_STEPS * len(statement.variables))
    return (
        tuple(statement.variables),
        tuple(map(serialize_part, statement.hypotheses)),
        serialize_part(statement.goal),
    )
