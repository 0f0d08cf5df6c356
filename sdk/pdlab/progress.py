"""Shows how far long work has come."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], doing: str, unit: str) -> Iterable[T]:
    """`items`, with a bar on standard error if that is a terminal and they take over a second."""
    return tqdm(items, desc=doing, unit=f" {unit}", delay=1, disable=None, leave=False)
