from datetime import date, timedelta

import numpy as np
import pytest

from pdlab.cohort import Patient
from pdsdk.entries import Examination, Profile
from pdtrain.anchor_fit import fit_anchor
from pdtrain.calibrating import conformal_quantile, supported_weight

PATIENTS = np.repeat(np.arange(33), 2)


def test_a_correction_that_is_noise_seldom_gets_weight():
    rng = np.random.default_rng(0)
    weights = [supported_weight(*rng.normal(size=(2, 66)), PATIENTS) for _ in range(1000)]
    assert np.count_nonzero(weights) < 25


def test_repeating_a_patients_cases_adds_no_evidence():
    rng = np.random.default_rng(1)
    correction = rng.normal(size=66)
    residual = 0.6 * correction + rng.normal(size=66)
    once = supported_weight(correction, residual, PATIENTS)
    assert 0 < once < 0.8
    assert supported_weight(
        *(np.tile(a, 6) for a in (correction, residual, PATIENTS))
    ) == pytest.approx(once)


@pytest.mark.parametrize(("slope", "weight"), [(0.5, 0.5), (3, 1), (-1, 0)])
def test_a_clear_slope_is_taken_between_0_and_1(slope, weight):
    correction = np.random.default_rng(0).normal(size=66)
    assert supported_weight(correction, slope * correction, PATIENTS) == pytest.approx(weight)


@pytest.mark.parametrize("count", [9, 20, 65])
def test_the_conformal_quantile_covers_a_new_error(count):
    errors = np.random.default_rng(0).standard_t(3, (4000, count + 1))
    covered = [abs(row[-1]) <= conformal_quantile(row[:-1], count) for row in errors]
    assert 0.885 < np.mean(covered) < 0.925


def test_the_anchor_recovers_the_process_that_made_the_scores():
    rng, kept, patients = np.random.default_rng(0), np.exp(-0.2), []
    for number in range(400):
        age = int(rng.integers(45, 86))
        peers = 40 + 0.3 * (age - 65)
        level, examinations = rng.normal(peers, 8), []
        for visit in range(5):
            at = date(2020, 1, 1) + timedelta(91 * visit)
            examinations.append(
                Examination.create(motor_updrs=level + rng.normal(0, 3), scale="updrs", at=at)
            )
            level = peers + kept * (level - peers) + 1 + rng.normal(0, 8 * np.sqrt(1 - kept**2))
        patients.append(Patient.create(str(number), Profile(2020 - age, "male"), examinations, []))
    anchor = fit_anchor(patients)
    assert anchor.mean_at_65 == pytest.approx(40, abs=1)
    assert (
        anchor.points_per_year_of_age,
        anchor.cohort_variance,
        anchor.drift_per_quarter,
        anchor.reversion_per_quarter,
        anchor.examination_variance,
    ) == pytest.approx((0.3, 64, 1, 0.2, 9), rel=0.25)
