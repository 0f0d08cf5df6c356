"""The cost of a check-in's bookkeeping and of a cold start, on one thread.

python benchmarks/forecast_speed.py
"""

from __future__ import annotations

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile

import pdsdk
from pdacoustics import synthesize

END = date(2025, 1, 1)
ROUNDS = 200
#: title -> (days, recordings a day)
HISTORIES = {
    "6 months, daily": (183, 1),
    "10 years, daily": (3653, 1),
    "6 months, 10 a day": (183, 10),
}
COLD_START = f"""
import sys, pdsdk
with pdsdk.Forecaster.open(sys.argv[1]) as patient:
    for file in sys.argv[2:]:
        patient.add_recording(file, at="{END}")
    patient.forecast(at="{END}")
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""

rng = np.random.default_rng(0)
typical = pdsdk.analyze(synthesize(), sample_rate=44100).measures


def add_synthetic(patient: pdsdk.Forecaster, day: date) -> None:
    noise = rng.uniform(0.9, 1.1, len(typical)).tolist()
    measures = {name: value * noise.pop() for name, value in typical.items()}
    patient.add_measures(measures, at=datetime(day.year, day.month, day.day, 9))


def warm(patient: pdsdk.Forecaster) -> str:
    """Adding measures and forecasting, with the model loaded."""
    cpu, wall = [], []
    for n in range(1, ROUNDS + 1):
        day = END + timedelta(n % 60)
        start = time.process_time(), time.perf_counter()
        add_synthetic(patient, day)
        patient.forecast(30, at=day)
        cpu.append(1000 * (time.process_time() - start[0]))
        wall.append(1000 * (time.perf_counter() - start[1]))
    return f"{np.median(cpu):.1f} | {np.percentile(cpu, 95):.1f} | {np.median(wall):.1f}"


def cold(*arguments: Path) -> str:
    seconds, kilobytes = [], []
    for _ in range(7):
        start = time.perf_counter()
        kilobytes.append(
            int(subprocess.check_output([sys.executable, "-c", COLD_START, *arguments]))
        )
        seconds.append(time.perf_counter() - start)
    return f"{np.median(seconds):.2f} s, {max(kilobytes) * 1024 / 1e6:.0f} MB"


def main() -> None:
    print("| History | CPU ms, median | 95th | wall ms | Cold start | With a 10 s WAV |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        vowel = Path(folder, "aah.wav")
        soundfile.write(vowel, synthesize(duration_s=10), 44100)
        for title, (days, each_day) in HISTORIES.items():
            path = Path(folder, f"{title}.db")
            with pdsdk.Forecaster(birth_year=1958, sex="female", path=path) as patient:
                for ago in range(days):
                    day = END - timedelta(ago)
                    if ago % 91 == 30:
                        patient.add_examination(motor_updrs=20 + ago % 5, scale="updrs", at=day)
                    for _ in range(each_day):
                        add_synthetic(patient, day)
                starts = f"{cold(path)} | {cold(path, vowel)}"
                print(f"| {title} | {warm(patient)} | {starts} |", flush=True)


if __name__ == "__main__":
    main()
