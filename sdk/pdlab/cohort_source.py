"""Reads a cohort from wherever the user points."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from pdlab.cohort import Cohort
from pdlab.cohort_folder import TABLES, read_folder
from pdlab.simulation import simulate_cohort
from pdlab.uci import fetch_uci, read_uci
from pdsdk.errors import InvalidInput

_WORDS: dict[str, Callable[[], Cohort]] = {
    "uci": lambda: read_uci(fetch_uci()),
    "simulated": simulate_cohort,
    "simulated-unrelated": lambda: simulate_cohort(voice_tracks_score=False),
}
SOURCE_HELP = (
    "a cohort folder, the UCI telemonitoring table, or one of the words uci (downloads the table), "
    "simulated (synthetic: voice tracks the score) and simulated-unrelated (it does not)"
)


def read_cohort(source: str | Path) -> Cohort:
    """A cohort folder, a UCI table or, where no such path exists, the cohort that a word names."""
    path = Path(source)
    if source and path.is_dir():  # an unset shell variable is not the current folder
        return read_folder(path)
    if path.is_file():
        try:
            return read_uci(path)
        except InvalidInput as error:
            if error.code in ("no_header", "missing_column") and path.stem.casefold() in TABLES:
                raise InvalidInput(
                    "not_a_cohort", f"{path.name} is one table of a cohort: give its folder."
                ) from None
            raise
    if str(source) in _WORDS:
        return _WORDS[str(source)]()
    raise InvalidInput("cohort_not_found", f"There is nothing at '{source}'. Give {SOURCE_HELP}.")
