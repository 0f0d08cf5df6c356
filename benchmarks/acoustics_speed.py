"""CPU time of `pdsdk.analyze` beside its peers, on one thread: the tables in docs/measures.md.

pip install -r benchmarks/requirements-peers.txt
python benchmarks/acoustics_speed.py VOWELS
"""

from __future__ import annotations

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import opensmile
import parselmouth
import pyrpde
import soundfile
import soxr
from parselmouth.praat import call
from threadpoolctl import threadpool_limits

import pdsdk
from pdacoustics import Meter, synthesize
from pdacoustics.arrays import Floats
from pdlab.progress import progress

Route = Callable[[Floats, int], object]
ROUNDS = 5
#: The slower peers get one in so many recordings, once; all of them would take a quarter hour.
SLOW_EVERY = 15
SMILE = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)


def ours(samples: Floats, rate: int) -> object:
    return pdsdk.analyze(samples, sample_rate=rate)


def praat(samples: Floats, rate: int, method: str = "ac") -> object:
    sound = parselmouth.Sound(samples, rate)
    pitch = getattr(sound, f"to_pitch_{method}")(pitch_floor=75, pitch_ceiling=600)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    return call([sound, pitch, pulses], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)


def praat_and_pyrpde(samples: Floats, rate: int) -> object:
    resampled = soxr.resample(samples - samples.mean(), rate, 25_000).astype(np.float32)
    scaled = resampled / np.abs(resampled).max()
    return praat(samples, rate), pyrpde.rpde(scaled, tmax=1000, parallel=False)


ROUTES: dict[str, Route] = {
    "`pdsdk.analyze`: 20 measures and the verdict": ours,
    "Praat fast (`to_pitch_ac`, pulses, voice report): 13 of the 16": praat,
    "openSMILE eGeMAPS: other measures": SMILE.process_signal,
    "Praat cc (as Praat fast, with `to_pitch_cc`)": partial(praat, method="cc"),
    "Praat fast and pyrpde: 14 of the 16": praat_and_pyrpde,
}


def cpu_s(route: Route, samples: Floats, rate: int) -> float:
    start = time.process_time()
    route(samples, rate)
    return time.process_time() - start


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def side_by_side(folder: Path) -> None:
    """The routes take turns on each recording, so that a busy machine slows them all alike."""
    columns = {}
    for subset in sorted(path for path in folder.iterdir() if path.is_dir()):
        recordings = [soundfile.read(file) for file in sorted(subset.rglob("*.wav"))]
        # A refusal is quick, and would flatter us.
        recordings = [
            one for one in recordings if pdsdk.analyze(one[0], sample_rate=one[1]).segment
        ]
        for route in ROUTES.values():
            route(recordings[0][0][:8000], recordings[0][1])  # imports and compilation
        spent, heard = np.zeros((2, len(ROUTES)))
        for number, (samples, rate) in enumerate(progress(recordings, subset.name, "files")):
            rounds = [
                [cpu_s(route, samples, rate) for route in (ours, praat)] for _ in range(ROUNDS)
            ]
            times = list(np.median(rounds, axis=0))
            if number % SLOW_EVERY == 0:
                times += [cpu_s(route, samples, rate) for route in list(ROUTES.values())[2:]]
            spent[: len(times)] += times
            heard[: len(times)] += len(samples) / rate
        columns[f"{subset.name}, {rate / 1000:g} kHz"] = 1000 * spent / heard
    row("CPU ms per second of audio", *columns)
    row("---", *["---:"] * len(columns))
    for index, name in enumerate(ROUTES):
        row(name, *(f"{column[index]:.1f}" for column in columns.values()))
    row("**Ours over Praat fast**", *(f"**{c[0] / c[1]:.2f}**" for c in columns.values()))


def scaling() -> None:
    sounds = {
        "clean vowel": synthesize(duration_s=600),
        "rough vowel": synthesize(duration_s=600, jitter=0.04, shimmer=0.15, hnr_db=5),
        "white noise": np.random.default_rng(0).standard_normal(600 * 44_100),
    }
    row("Synthetic, 44.1 kHz: CPU ms per second", "6 s", "60 s", "600 s", "peak MB for 60 s")
    row("---", *["---:"] * 4)
    for name, sound in sounds.items():
        speeds = [
            np.median([cpu_s(ours, sound[: s * 44_100], 44_100) for _ in range(3)]) / s
            for s in (6, 60, 600)
        ]
        tracemalloc.start()
        ours(sound[: 60 * 44_100], 44_100)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(name, *(f"{1000 * speed:.1f}" for speed in speeds), f"{peak / 1e6:.0f}")


def metered(samples: Floats, rate: int) -> object:
    meter = Meter(rate)
    return [meter.push(samples[at : at + 1024]) for at in range(0, len(samples), 1024)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "vowels", type=Path, help="a folder with a folder of WAV files for each set"
    )
    folder = parser.parse_args().vowels
    with threadpool_limits(1):
        side_by_side(folder)
        print()
        scaling()
        meter_ms = 100 * cpu_s(metered, synthesize(duration_s=10), 44_100)
        print(f"\nThe meter takes {meter_ms:.0f} ms of CPU per second, in blocks of 1024 samples.")
