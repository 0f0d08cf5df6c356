"""From a waveform to its measures and its verdict."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from pdacoustics import nonlinear, perturbation
from pdacoustics.arrays import Floats, Signal
from pdacoustics.cepstrum import cpps
from pdacoustics.cycles import cycle_amplitudes, find_cycles
from pdacoustics.names import DEFINITIONS_VERSION, MEASURES
from pdacoustics.pitch import Pitch, harmonic_share, track_pitch
from pdacoustics.quality import Problem, Quality
from pdacoustics.resampling import resample
from pdacoustics.vowel import find_vowel

ENGINE = "pdacoustics"


@dataclass(frozen=True)
class Trace:
    """What the measures were taken from, for plots. Times are seconds into the recording."""

    cycles: Floats
    times: Floats
    f0_hz: Floats  #: at `times`; 0 where unvoiced


@dataclass(frozen=True)
class Analysis:
    """Every measure's name is a key of either `measures` or `missing`."""

    measures: dict[str, float]
    missing: dict[str, str]  #: name -> why it could not be taken
    segment: tuple[float, float] | None  #: start and end of the part measured, in seconds
    quality: Quality
    sample_rate: int
    duration_s: float
    engine: str = ENGINE
    definitions_version: int = DEFINITIONS_VERSION
    trace: Trace | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """All but the trace, ready for JSON."""
        return {
            "measures": dict(self.measures),
            "missing": dict(self.missing),
            "segment": list(self.segment) if self.segment else None,
            "quality": {
                "usable": self.quality.usable,
                "problems": [asdict(problem) for problem in self.quality.problems],
                "snr_db": self.quality.snr_db,
            },
            "sample_rate": self.sample_rate,
            "duration_s": self.duration_s,
            "engine": self.engine,
            "definitions_version": self.definitions_version,
        }


def analyze(samples: Signal, sample_rate: int, *, lossy: bool = False) -> Analysis:
    """Measure the steady vowel in mono samples."""
    duration_s = len(samples) / sample_rate

    def refuse(code: str) -> Analysis:
        quality = Quality((Problem.of(code, blocking=True),))
        missing = dict.fromkeys(MEASURES, f"the recording is unusable ({code})")
        return Analysis({}, missing, None, quality, sample_rate, duration_s)

    if sample_rate < 8000:
        return refuse("low_sample_rate")
    if duration_s < 0.4:
        return refuse("too_short")
    if samples.min() == samples.max():
        return refuse("silence")
    samples = samples - samples.mean()
    samples /= np.abs(samples).max()
    pitch = track_pitch(samples, sample_rate)
    frames = find_vowel(pitch)
    if frames is None:
        return refuse("no_voice")
    if frames.stop - frames.start < 35:
        return refuse("too_short")
    pitch = pitch[frames]
    start, stop = int(pitch.spectra.starts[0]), int(pitch.spectra.starts[-1]) + pitch.spectra.width
    cycles = find_cycles(samples, pitch)
    taken = _measure(samples, slice(start, stop), pitch, cycles)
    return Analysis(
        {name: value for name in MEASURES if (value := taken.get(name)) is not None},
        {name: "too few regular cycles" for name in MEASURES if taken.get(name) is None},
        (start / sample_rate, stop / sample_rate),
        Quality((Problem.of("lossy"),) if lossy else ()),
        sample_rate,
        duration_s,
        trace=Trace(cycles, pitch.spectra.times, pitch.f0_hz),
    )


def _measure(samples: Signal, part: slice, pitch: Pitch, cycles: Floats) -> dict[str, float | None]:
    rate = pitch.spectra.rate
    resampled = resample(samples[part], rate, nonlinear.RATE)
    share, f0 = harmonic_share(pitch), pitch.f0_hz[pitch.voiced]
    return {
        **perturbation.jitter(cycles),
        **perturbation.shimmer(cycles, cycle_amplitudes(samples, rate, cycles)),
        "nhr": float(((1 - share) / share).mean()),
        "hnr": float(10 * np.log10(share / (1 - share)).mean()),
        "rpde": nonlinear.rpde(resampled),
        "dfa": nonlinear.dfa(resampled),
        "ppe": nonlinear.ppe(pitch.f0_hz),
        "f0_mean": float(f0.mean()),
        "f0_min": float(f0.min()),
        "f0_max": float(f0.max()),
        "cpps": cpps(pitch.spectra),
    }
