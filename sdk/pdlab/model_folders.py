"""Where a trained model may be written: asked before the long work begins."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from pdsdk.errors import InvalidInput
from pdsdk.whole_files import INCOMING


def check_destination(folder: Path, is_ours: Callable[[Path], bool]) -> None:
    """A new folder, an empty one, or one whose model `is_ours` to replace. Creates nothing."""
    if folder.exists() and not (
        folder.is_dir()
        and (is_ours(folder) or all(file.name.startswith(INCOMING) for file in folder.iterdir()))
    ):
        raise InvalidInput(
            "destination_in_use",
            f"{folder} holds other files than a model of this kind: name a new folder.",
        )
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InvalidInput(
            "cannot_install", f"{nearest} is not a folder that can be written: name another."
        )
