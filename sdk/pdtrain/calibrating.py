"""Chooses the correction's weight and the interval's width from held-out examinations."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pdlab.scoring import rmse
from pdsdk.anchor import Anchor
from pdsdk.calibration import COVERAGE, Calibration
from pdsdk.history import Floats, Ints
from pdsdk.manifest import Validation
from pdtrain.examples import Case

#: A slope must stand this many standard errors above zero before any of it is used.
_EVIDENCE = 2.5
_MOST_VARIANCE_REMOVED = 0.9


def calibrate(
    anchor: Anchor,
    cases: Sequence[Case],
    anchors: Sequence[Anchor],
    corrections: Floats,
    steady_corrections: Floats,
) -> tuple[Calibration, Validation]:
    """`anchor` is the one to ship; each case's own anchor and corrections never saw its patient."""
    patients = np.array([case.patient for case in cases])
    actual, last, ramp, heard = np.array(
        [(c.target, c.footing.scores[-1], c.footing.ramp, c.footing.heard) for c in cases]
    ).T
    value, sd = np.array([c.footing.anchored(a) for c, a in zip(cases, anchors, strict=True)]).T
    residual, correction = actual - value, ramp * corrections
    weight = supported_weight(correction, residual, patients)
    error = residual - weight * correction

    today = np.array([case.horizon == 0 for case in cases])
    removed = 0.0
    if weight and heard[today].any():
        removed = 1 - (rmse((error / sd)[today]) / rmse((residual / sd)[today])) ** 2
        removed = min(max(removed / heard[today].mean(), 0.0), _MOST_VARIANCE_REMOVED)
    examinations = len({(case.patient, case.examination) for case in cases})
    half_width = conformal_quantile(error / (sd * np.sqrt(1 - removed * heard)), examinations)

    from_voice = correction - ramp * steady_corrections
    return Calibration(anchor, weight, float(removed), half_width), Validation(
        examinations=examinations,
        carry_forward_rmse=rmse((actual - last)[today]),
        anchor_rmse=rmse(residual[today]),
        unshrunk_rmse=rmse((residual - correction)[today]),
        model_rmse=rmse(error[today]),
        voice_helps=bool(weight and supported_weight(from_voice, residual, patients)),
    )


def supported_weight(correction: Floats, residual: Floats, patients: Ints) -> float:
    """The least-squares weight, shrunk to zero as its standard error over patients nears it."""
    _, person = np.unique(patients, return_inverse=True)
    products, squares = (
        np.bincount(person, correction * residual),
        np.bincount(person, correction**2),
    )
    others = squares.sum() - squares
    if products.sum() <= 0 or others.min() <= 0:
        return 0.0
    slope = products.sum() / squares.sum()
    variance = (len(products) - 1) * ((products.sum() - products) / others).var()  # jackknife
    return float(np.clip(slope - _EVIDENCE**2 * variance / slope, 0, 1))


def conformal_quantile(errors: Floats, independent: int) -> float:
    """The size that a new error stays under 9 times in 10, allowing for a small sample."""
    level = min(math.ceil((independent + 1) * COVERAGE) / independent, 1.0)
    return float(np.quantile(np.abs(errors), level, method="inverted_cdf"))
