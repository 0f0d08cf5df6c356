from pdbench.workload import Workload
from pdsdk import Forecaster


def test_every_check_in_stores_a_new_10_s_recording_and_a_forecast(scratch):
    workload = Workload.create(scratch, days=100, per_day=2)
    for _ in range(2):
        with Forecaster.open(workload.fresh_journal()) as patient:
            assert len(patient.entries(kind="recording")) == 200
            assert len(patient.entries(kind="forecast")) == 100
            workload.check_in(patient)
            *earlier, latest = patient.entries(kind="recording")
            assert (len(earlier), len(patient.entries(kind="forecast"))) == (200, 101)
            start, end = latest.quality["segment"]
            assert end - start > 9
