"""The measures and the verdict of a recording, from wherever it comes."""

from __future__ import annotations

import pdacoustics
from pdsdk.audio import Source, load


def analyze(source: Source, *, sample_rate: int | None = None) -> pdacoustics.Analysis:
    """Find the steady vowel in a path, bytes or an array (with `sample_rate`), and measure it.

    Audio without a measurable vowel returns its verdict and no measures. Input that is not audio
    raises `InvalidInput`.
    """
    audio = load(source, sample_rate)
    return pdacoustics.analyze(audio.samples, audio.sample_rate, lossy=audio.lossy)
