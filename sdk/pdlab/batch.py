"""Analyses many files at once, on every core or on whichever backend joblib is set to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pdacoustics import Analysis
from pdacoustics.analysis import ENGINE
from pdsdk.analysis import analyze
from pdsdk.audio import Audio, load
from pdsdk.errors import Error, InvalidInput

ENGINES = (ENGINE, "praat")
#: What a folder is searched for. A file that is named is tried whatever its suffix.
SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aif", ".aiff", ".caf")

#: `file` and the keys of `Analysis.to_dict`; or `file`, `error` (a message) and its `code`.
Result = dict[str, Any]


def find_audio(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The files named, and the audio in and under the folders named, each once, in order."""
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        files = list(_audio_under(path)) if path.is_dir() else [path]
        if not files:
            raise InvalidInput(
                "no_audio_files",
                f"{path} holds no audio: it was searched for {' '.join(SUFFIXES)}.",
            )
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def analyze_files(
    files: Sequence[Path],
    *,
    engine: str = ENGINE,
    jobs: int = -1,
    plots: Mapping[Path, Path] | None = None,
) -> Iterator[Result]:
    """A result for each file, in order, as soon as it is ready. `plots` says where to draw each.

    `jobs` is joblib's `n_jobs`. Inside `joblib.parallel_config(backend="dask")` the work goes to
    that cluster, whose workers must see the files at the same paths.
    """
    _analyzer(engine)  # a missing extra is one error, not one for each file
    if plots:
        import pdlab.voice_plot  # noqa: F401
    tasks = [
        (printable(file), file.absolute(), engine, plots[file].absolute() if plots else None)
        for file in files
    ]
    if len(tasks) < 2:  # starting workers takes fifty times as long as one file
        return (_analyze_file(*task) for task in tasks)
    import joblib

    parallel = joblib.Parallel(jobs, return_as="generator")
    results: Iterator[Result] = parallel(joblib.delayed(_analyze_file)(*task) for task in tasks)
    return results


def printable(text: object) -> str:
    """With the bytes of a file name that are not Unicode spelt out, so that it can be written."""
    return str(text).encode(errors="backslashreplace").decode()


def _audio_under(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:  # the default skips an unreadable folder without a word
        raise error

    # Hidden files include the ._name.wav stubs that a Mac leaves beside each recording.
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


def _analyzer(engine: str) -> Callable[[Audio], Analysis]:
    if engine not in ENGINES:
        raise InvalidInput(
            "invalid_engine", f"engine cannot be {engine!r}: use {' or '.join(ENGINES)}."
        )
    if engine == ENGINE:
        return analyze
    from pdlab import praat

    return praat.analyze


def _analyze_file(name: str, file: Path, engine: str, plot: Path | None) -> Result:
    try:
        audio = load(file)
        analysis = _analyzer(engine)(audio)
        if plot:
            from pdlab.voice_plot import save_plot

            save_plot(audio, analysis, printable(file.name), plot)
    except Error as error:
        return {"file": name, "error": printable(error), "code": error.code}
    except Exception as error:  # whatever one file does, the other thousands still count
        message = printable(f"{type(error).__name__}: {error}")
        return {"file": name, "error": message, "code": "analysis_failed"}
    return {"file": name, **analysis.to_dict()}
