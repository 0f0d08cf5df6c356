"""The picture of one analysis: waveform with segment and cycles, spectrogram and F0."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from pdacoustics import Analysis
from pdsdk.audio import Audio
from pdsdk.errors import InvalidInput
from pdsdk.extras import needs

with needs("research", "Plotting"):
    import librosa
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: In each picture's metadata, so that only our own are ever replaced.
_MAKER = "pdsdk analyze"
_COLUMNS = 2000
_CYCLES_SHOWN = 8
_TOP_HZ = 5000
_INK, _ACCENT = "#334155", "#d9480f"


def save_plot(audio: Audio, analysis: Analysis, title: str, path: Path) -> None:
    """Write the picture as a PNG. A file that is not one of these pictures is left alone."""
    if path.exists():
        with path.open("rb") as file:
            if f"Software\0{_MAKER}".encode() not in file.read(200):
                raise InvalidInput(
                    "output_exists", f"{path} exists and is not our plot: choose another place."
                )
    path.parent.mkdir(parents=True, exist_ok=True)
    plot(audio, analysis, title).savefig(path, format="png", metadata={"Software": _MAKER})


def plot(audio: Audio, analysis: Analysis, title: str) -> Figure:
    """Also for an unusable recording, where it shows why."""
    figure = Figure(figsize=(11, 9), dpi=110, layout="constrained")
    whole, spectrogram, pitch, close = figure.subplots(4, height_ratios=(2, 3, 2, 2))
    problems = ", ".join(problem.code for problem in analysis.quality.problems)
    verdict = "usable" if analysis.quality.usable else "not usable"
    notes = f"{verdict} ({problems})" if problems else verdict
    figure.suptitle(f"{title}\n{notes}; engine: {analysis.engine}", parse_math=False)
    whole.set(ylabel="Amplitude", xlim=(0, max(analysis.duration_s, 0.01)))
    spectrogram.set(ylabel="Frequency (Hz)")
    pitch.set(ylabel="F0 (Hz)", xlabel="Time (s)")
    for axes in (spectrogram, pitch):
        axes.sharex(whole)
    if len(audio.samples):
        _waveform(whole, audio)
        _spectrogram(spectrogram, audio)
    if analysis.segment and (trace := analysis.trace):
        for axes in (whole, pitch):
            axes.axvspan(*analysis.segment, color=_ACCENT, alpha=0.12, lw=0, label="measured")
        whole.legend(loc="upper right")
        pitch.plot(trace.times, np.where(trace.f0_hz > 0, trace.f0_hz, np.nan), ".", ms=3, c=_INK)
        middle = max((len(trace.cycles) - _CYCLES_SHOWN) // 2, 0)
        cycles = trace.cycles[middle : middle + _CYCLES_SHOWN]
        if len(cycles) > 1:
            _close_up(close, audio, cycles.tolist())
            return figure
    close.set_visible(False)
    return figure


def _waveform(axes: Axes, audio: Audio) -> None:
    """Each column's extremes: ten minutes of samples would take long to draw, and look the same."""
    starts = np.arange(0, len(audio.samples), len(audio.samples) // _COLUMNS + 1)
    low, high = (bound.reduceat(audio.samples, starts) for bound in (np.minimum, np.maximum))
    axes.fill_between(starts / audio.sample_rate, low, high, color=_INK, lw=0.3)


def _spectrogram(axes: Axes, audio: Audio) -> None:
    rate, size = audio.sample_rate, round(0.04 * audio.sample_rate)
    hop = max(size // 8, len(audio.samples) // _COLUMNS)
    spectrum = librosa.stft(
        np.pad(audio.samples, size // 2), n_fft=size, hop_length=hop, center=False
    )
    shown = np.abs(spectrum[: _TOP_HZ * size // rate + 1])
    axes.imshow(
        librosa.amplitude_to_db(shown, ref=np.max, amin=1e-10, top_db=70),
        extent=(-hop / 2 / rate, (shown.shape[1] - 0.5) * hop / rate, 0, len(shown) * rate / size),
        origin="lower",
        aspect="auto",
        cmap="magma",
        vmin=-70,
    )


def _close_up(axes: Axes, audio: Audio, cycles: list[float]) -> None:
    margin, rate = (cycles[1] - cycles[0]) / 2, audio.sample_rate
    shown = np.arange(
        max(int((cycles[0] - margin) * rate), 0),
        min(int((cycles[-1] + margin) * rate), len(audio.samples)),
    )
    axes.plot((shown + 0.5) / rate, audio.samples[shown], color=_INK, lw=1)
    axes.vlines(cycles, 0, 1, transform=axes.get_xaxis_transform(), color=_ACCENT, label="cycles")
    axes.set(xlabel="Time (s), at the middle of the segment", ylabel="Amplitude", xmargin=0)
    axes.legend(loc="upper right")
