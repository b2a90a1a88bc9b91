"""Real kernel entries keep their own digits where they fade, and have values where they meet the diagonal."""

import pytest

ORTHOGONAL = 'network = { activation = "tanh", sigma_w2 = "4", sigma_b2 = "0" }'


@pytest.mark.parametrize(
    "statement",
    ["nngp_entry(1500, 1, 2) = 2*nngp_entry(1501, 1, 2)", "ntk_entry(1500, 1, 2) = 0", "T(10^-100) = 7*T(10^-101)"],
)
def test_tiny_values_are_not_taken_for_equal(judged, statement):
    assert judged("identity", statement, "", ORTHOGONAL).verdict == "refuted"


def test_an_ordered_relu_entry_outlasts_the_working_precision(judged):
    network = 'network = { activation = "relu", sigma_w2 = "1", sigma_b2 = "1/2" }'
    assert judged("inequality", "1.999 < ntk_entry(1000, 1, 2) < 2.001", "", network).verdict == "holds"


def test_two_sums_that_vanish_still_agree(judged):
    statement = "sum(sin(2*pi*k/n), k, 1, n) = sum(cos(2*pi*k/n), k, 1, n)"
    assert judged("identity", statement, "integer n;2 <= n <= 6").verdict == "holds"
    assert judged("identity", statement, "integer n;n >= 2").verdict == "unrefuted"
