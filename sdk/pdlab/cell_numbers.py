"""Numbers as spreadsheets spell them, with a decimal point or a decimal comma."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable

from pdsdk.errors import InvalidInput

_PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
# The minus sign and full-width forms. Unicode's own folding would also turn ten squared into 102.
_TO_ASCII = {0x2212: 0x2D} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses beyond doubt as a decimal mark."""
    return {
        "," if "," in cell else "."
        for cell in cells
        if ("," in cell or "." in cell)
        and _PLAIN.fullmatch(cell)
        and not _DECIMAL_OR_THOUSANDS.fullmatch(cell)
    }


def read_number(cell: str, marks_nearby: Callable[[], set[str]]) -> float:
    """A finite number. `marks_nearby` is asked only about a cell such as 1,234."""
    digits = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if doubtful := _DECIMAL_OR_THOUSANDS.fullmatch(digits):
        mark = doubtful[1]
        if (marks_nearby() or {"."}) != {mark}:
            raise InvalidInput(
                "ambiguous_number",
                f"{cell!r} may be {digits.replace(mark, '.')} or {digits.replace(mark, '')}: "
                "use one decimal mark throughout, and no thousands separator.",
            )
    elif grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    if _PLAIN.fullmatch(digits) and math.isfinite(value := float(digits.replace(",", "."))):
        return value
    raise InvalidInput(
        "not_a_number", f"{cell[:40]!r} is not a number: write one such as 21.5, without a unit."
    )
