"""The Oxford Parkinson's telemonitoring table (UCI data set 189) as a cohort."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np

from pdacoustics.names import CORE_MEASURES
from pdlab.cohort import Cohort, Patient
from pdlab.interpolated_labels import recover_examinations
from pdsdk.entries import Examination, Profile, Recording

DAY_ZERO = datetime(2008, 3, 1, tzinfo=timezone.utc)
CREDIT = "Tsanas, Little, McSharry and Ramig 2010; UCI Machine Learning Repository, data set 189; CC BY 4.0."


def read_uci(path: Path) -> Cohort:
    a = np.loadtxt(path, delimiter=",", skiprows=1)
    out = []
    for s in np.unique(a[:, 0]):
        r = a[a[:, 0] == s]
        out.append(
            Patient.create(
                str(int(s)),
                Profile.create(2008 - r[0, 1], ("male", "female")[int(r[0, 2])]),
                [
                    Examination.create(
                        motor_updrs=v, scale="updrs", at=DAY_ZERO + timedelta(days=d)
                    )
                    for d, v in recover_examinations(r[:, 3], r[:, 4])
                ],
                [
                    Recording.create(
                        dict(zip(CORE_MEASURES, x[6:])), at=DAY_ZERO + timedelta(days=x[3])
                    )
                    for x in r.tolist()
                ],
                r[:, 4].tolist(),
            )
        )
    return Cohort(tuple(out), "uci", CREDIT)
