import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdsdk.anchor import Anchor


@given(st.lists(st.tuples(st.integers(1, 200), st.floats(6, 39)), min_size=2, max_size=8))
def test_the_filter_equals_gaussian_process_regression(visits):
    anchor = Anchor(18, 0.2, 60, 0, 0.12, 11, 5, 40, 36, 85)
    days, scores = np.cumsum([gap for gap, _ in visits]), np.array([score for _, score in visits])
    covariance = 60 * np.exp(-0.12 * np.abs(days[:, None] - days) / 91) + 11 * np.eye(len(days))
    weights = np.linalg.solve(covariance[:-1, :-1], covariance[-1, :-1])
    expected = 20 + weights @ (scores[:-1] - 20), covariance[-1, -1] - weights @ covariance[-1, :-1]
    assert anchor.expect(75, days[:-1], scores[:-1], days[-1]) == pytest.approx(expected)


def test_beyond_the_cohort_the_pull_is_that_at_its_edge():
    anchor = Anchor(20, 0.2, 60, 1, 0.12, 11, 5, 40, 36, 85)
    assert anchor.expect(99, [0], [80], 91)[0] - 80 == pytest.approx(
        anchor.expect(85, [0], [40], 91)[0] - 40
    )
