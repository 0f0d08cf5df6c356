"""A researcher's folder of synthetic vowels and visits."""

import json
from datetime import date, timedelta

import numpy as np
import soundfile

from pdacoustics import synthesize


def write_study(folder, patients=8, visits=3, recorded_every=15):
    """Visits are 30 days apart, and the voice gets rougher with the score."""
    rng, rows = np.random.default_rng(0), ["patient,date,motor_updrs,scale,birth_year,sex"]
    for number in range(patients):
        name, start = f"synthetic{number:02}", date(2025, 1, 6 + number)
        (audio := folder / "audio" / name).mkdir(parents=True)
        days, scores = 30 * np.arange(visits), 24 + rng.normal(0, 3, visits).cumsum().round()
        for day, score in zip(days.tolist(), scores, strict=True):
            person = f"{1945 + 2 * number},{'FM'[number % 2]}"
            rows.append(f"{name},{start + timedelta(day)},{score:g},updrs,{person}")
        for day in range(0, days[-1] + 1, recorded_every):
            jitter = 0.0003 * np.interp(day, days, scores)
            seed = 1000 * number + day
            vowel = synthesize(duration_s=2, sample_rate=16000, jitter=jitter, seed=seed)
            soundfile.write(audio / f"{start + timedelta(day)}_0910.wav", vowel, 16000)
    (folder / "visits.csv").write_text("\n".join(rows) + "\n")
    (folder / "cohort.json").write_text(json.dumps({"synthetic": True}))
