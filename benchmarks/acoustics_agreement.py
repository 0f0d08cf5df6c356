"""How far our measures lie from Praat's on the same segment: the table in docs/measures.md.

python benchmarks/acoustics_agreement.py VOWELS
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import pdsdk
from pdacoustics import MEASURES
from pdlab import praat
from pdlab.batch import find_audio
from pdlab.progress import progress
from pdsdk.audio import load

COMPARED = [name for name in MEASURES if name not in ("rpde", "dfa", "ppe")]


def compare(files: list[Path]) -> dict[str, str]:
    pairs, voiced, voiced_and_measured = [], 0, 0
    for file in progress(files, "Comparing", "files"):
        audio = load(file)
        analysis, rate = pdsdk.analyze(audio), audio.sample_rate
        if np.mean(praat.measure(audio.samples, rate)[1].f0_hz > 0) >= 0.8:
            voiced += 1
            voiced_and_measured += analysis.quality.usable
        if analysis.segment:
            segment = audio.samples[slice(*(round(s * rate) for s in analysis.segment))]
            theirs = praat.measure(segment, rate)[0]
            theirs["cpps"] = praat.cpps(segment, rate)
            pairs.append([(analysis.measures.get(n, np.nan), theirs[n]) for n in COMPARED])
    cells = {
        "measured, of all": f"{len(pairs)} of {len(files)}",
        "measured, of those that Praat finds 80% voiced": f"{voiced_and_measured} of {voiced}",
    }
    for name, both in zip(COMPARED, np.swapaxes(pairs, 0, 1), strict=True):
        a, b = both[np.isfinite(both).all(axis=1)].T
        gaps, unit = (a - b, " dB") if name in ("hnr", "cpps") else (100 * (a / b - 1), "%")
        median, high = np.percentile(np.abs(gaps), [50, 90])
        cells[f"`{name}`"] = f"{median:.2f} / {high:.1f}{unit}, {spearmanr(a, b)[0]:.3f}"
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "vowels", type=Path, help="a folder with a folder of recordings for each set"
    )
    sets = sorted(path for path in parser.parse_args().vowels.iterdir() if path.is_dir())
    columns = [compare(find_audio([folder])) for folder in sets]
    print("| |", " | ".join(folder.name for folder in sets), "|")
    print("|---" * (1 + len(sets)) + "|")
    for label in columns[0]:
        print("|", " | ".join([label, *(column[label] for column in columns)]), "|")
