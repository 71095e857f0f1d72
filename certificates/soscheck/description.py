"""A certificate's `description` as text (section 2). It has no effect on the verdict."""

from __future__ import annotations

import shlex

from .model import Certificate, DataLabels, TensorStatement
from .quoting import quote_list, quote_text


def format_description(certificate: Certificate) -> list[str]:
    """The summary lines for `description`: without axes that do not match the shape."""
    description = certificate.description
    if description is None:
        return []
    data = description.data
    lines = [f"version {quote_text(description.version)}, seed {description.seed}"]
    if description.options:
        lines.append(f"options {quote_text(shlex.join(description.options))}")
    if data is not None and _matches_shape(data, certificate.statement):
        names = [axis.name for axis in data.axes]
        lines.extend([f"axes {quote_list(names)}"] if any(names) else [])
    if description.note:
        lines.append(f"note {quote_text(description.note)}")
    return [f"not checked: {line}" for line in lines]


def _matches_shape(data: DataLabels, statement: object) -> bool:
    lengths = [axis.length for axis in data.axes]
    if len(lengths) > 3:
        lengths = [length for length in lengths if length != 1]
    lengths += [1] * (3 - len(lengths))
    return isinstance(statement, TensorStatement) and lengths == list(statement.shape)
