from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from derivations.orders.simplex import cheapest_combination

vectors = st.lists(st.integers(-3, 3).map(Fraction), min_size=3, max_size=3)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(vectors, min_size=1, max_size=7), vectors)
def test_it_agrees_with_scipy(columns, target):
    costs = list(range(1, len(columns) + 1))
    weights = cheapest_combination(columns, target, costs)
    reference = linprog(costs, A_eq=np.array(columns, float).T, b_eq=np.array(target, float))
    assert (weights is not None) == reference.success
    if weights is not None:
        assert min(weights) >= 0
        assert list(np.array(weights) @ np.array(columns)) == target
        assert float(np.dot(weights, costs)) == pytest.approx(reference.fun)
