"""Shows how far long work has come."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], doing: str, unit: str, total: int | None = None) -> Iterable[T]:
    """`items`, with a bar on standard error if that is a terminal and they take over a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm  # late: it takes longer to import than a recording to analyse

    return tqdm(items, desc=doing, unit=f" {unit}", total=total, delay=1, leave=False)
