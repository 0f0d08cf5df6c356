from datetime import date, timedelta

import numpy as np

import pdsdk
from pdapp.weekly_trend import weekly_trend

MONDAY = date(2024, 1, 1)


def days(first_week, last_week):
    return [MONDAY + timedelta(day) for day in range(7 * first_week, 7 * last_week)]


def rougher_from_week_12(weeks):
    patient, random = pdsdk.Forecaster(birth_year=1958, sex="female"), np.random.default_rng(0)
    for day in days(0, weeks):
        jitter, shimmer, noise = random.normal(0, 0.1, 3) + 0.5 * (day >= days(12, 13)[0])
        measures = {"jitter_local": 0.005 * np.exp(jitter), "shimmer_local": 0.04 * np.exp(shimmer)}
        patient.add_measures(measures | {"hnr": 21 - 8.7 * noise}, at=day)
    return patient


def test_a_change_is_told_once_two_weekly_judgements_agree():
    patient = rougher_from_week_12(17)
    assert {patient.voice_trend(at=day).status for day in days(15, 16)} == {"rougher"}
    assert not any(weekly_trend(patient, day).changed for day in days(11, 16))
    assert all(weekly_trend(patient, day) == patient.voice_trend(at=day) for day in days(16, 17))
    assert weekly_trend(patient, days(16, 17)[-1]).since == days(12, 13)[0]


def test_no_change_is_told_on_a_day_when_the_clinic_s_page_finds_none():
    """Once its baseline has left the 180 days, a changed voice is the usual one."""
    patient = rougher_from_week_12(40)
    told = [weekly_trend(patient, day).status for day in days(28, 40)]
    assert set(told) == {"rougher", "usual"}
    for day, status in zip(days(28, 40), told, strict=True):
        assert status in ("usual", patient.voice_trend(at=day).status)


def test_a_week_without_check_ins_confirms_nothing():
    patient = rougher_from_week_12(15)
    assert {patient.voice_trend(at=day).status for day in days(15, 18)} == {"rougher"}
    assert not any(weekly_trend(patient, day).changed for day in days(15, 18))
