"""Creates files that hold health data."""

from __future__ import annotations

import os


def owner_only(path: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for `open`: a file that it creates is private from its first moment."""
    return os.open(path, flags, 0o600)
