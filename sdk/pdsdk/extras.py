"""Turns a missing optional dependency into one line that names its extra."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from pdsdk.errors import MissingExtra


@contextmanager
def needs(extra: str, purpose: str, *modules: str) -> Iterator[None]:
    """Wrap late imports: `with needs("train", "Training"): import torch`.

    `modules` are looked for at once, without the time that importing them takes.
    """
    try:
        for name in modules:
            if find_spec(name) is None:
                raise ModuleNotFoundError(name=name)
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            "missing_extra",
            f"{purpose} needs the '{extra}' extra ({error.name} is not installed): "
            f"install pdsdk[{extra}].",
        ) from error
