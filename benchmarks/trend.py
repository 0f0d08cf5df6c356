"""False alerts and delay of the voice trend on the UCI table, through `Forecaster.voice_trend`.

python benchmarks/trend.py UCI_TABLE
"""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

import pdsdk
from pdlab.cohort_source import read_cohort
from pdsdk.trend import BASELINE_WEEKS

CheckIn = Sequence[dict[str, float]]
START = date(2020, 1, 6)
SHUFFLES = 20


def trends(check_ins: Sequence[CheckIn]) -> list[pdsdk.VoiceTrend]:
    """What the patient would be told after each check-in, one a week."""
    patient, told = pdsdk.Forecaster(birth_year=1950, sex="male"), []
    for week, check_in in enumerate(check_ins):
        for measures in check_in:
            patient.add_measures(measures, at=START + timedelta(weeks=week))
        told.append(patient.voice_trend(at=START + timedelta(weeks=week)))
    return told


def rougher(measures: dict[str, float], step: float) -> dict[str, float]:
    return {
        "jitter_local": min(measures["jitter_local"] * math.exp(step), 0.2),
        "shimmer_local": min(measures["shimmer_local"] * math.exp(step), 0.8),
        "hnr": measures["hnr"] - step * 20 / math.log(10),
    }


def report(title: str, series: Sequence[Sequence[pdsdk.VoiceTrend]]) -> None:
    flags = [[t.changed for t in told if t.status != "learning"] for told in series]
    weeks = sum(map(len, flags))
    alerts = sum(int(np.sum(np.diff([0, *f]) > 0)) for f in flags)
    print(
        f"{title}: {52 * alerts / weeks:.2f} alerts and {52 * sum(map(sum, flags)) / weeks:.2f} "
        f"weeks in alert per 52 judged weeks ({weeks} weeks)"
    )


def main(table: str) -> None:
    rng = np.random.default_rng(0)
    real, shuffled, delays = [], [], []
    for patient in read_cohort(table).patients:
        by_week: dict[int, list[dict[str, float]]] = {}
        for r in patient.recordings:
            by_week.setdefault((patient.recordings[-1].day - r.day).days // 7, []).append(
                dict(r.measures)
            )
        check_ins = list(by_week.values())
        real.append(trends(check_ins))
        step = 1.5 * float(np.std([week.index for week in real[-1][-1].weeks], ddof=1))
        for _ in range(SHUFFLES):
            order = [check_ins[n] for n in rng.permutation(len(check_ins))]
            shuffled.append(trends(order))
            after = [[rougher(m, step) for m in c] for c in order[BASELINE_WEEKS:]]
            told = trends([*order[:BASELINE_WEEKS], *after])[BASELINE_WEEKS:]
            found = (n for n, t in enumerate(told, 1) if t.status == "rougher")
            delays.append(next(found, math.inf))
    report("Shuffled within patient", shuffled)
    report("In real order", real)
    print(
        f"A 1.5 SD step after {BASELINE_WEEKS} weeks: median {np.median(delays):g} weeks to find; "
        f"{np.mean(np.array(delays) <= 7):.0%} within 7, {np.isfinite(delays).mean():.0%} ever"
    )


if __name__ == "__main__":
    main(sys.argv[1])
