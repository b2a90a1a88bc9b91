"""Sampled networks know nothing of the recursions, and so witness them."""

import numpy as np
import pytest

import verify
from numerics.finite.sampled import sample
from verify.networks.options import network

BASE = {"activation": "erf", "sigma_w2": 1.7, "sigma_b2": 0.2}


def worst_deviation(sampled, kernels):
    """In standard errors, once 1% is allowed for the bias of a finite width."""
    pairs = ((sampled.nngp, sampled.nngp_error, kernels.nngp), (sampled.ntk, sampled.ntk_error, kernels.ntk))
    return max(((np.abs(mean - wanted) - 0.01 * np.abs(wanted)) / error).max() for mean, error, wanted in pairs)


@pytest.mark.parametrize(
    ("architecture", "wrong", "shape"),
    [
        ({"activation": "tanh"}, {"activation": "erf"}, (4,)),
        ({"activation": "relu", "residual": 0.25}, {"residual": 0.4}, (4,)),
        ({"residual": 0.5, "layer_norm": True}, {"residual": 1.5}, (4,)),
        ({"dropout": 0.6}, {"dropout": 0.7}, (4,)),
        ({"conv": 3, "readout": "pool", "dropout": 0.7}, {"readout": "flatten"}, (5, 2)),
        ({"conv": 2, "normalize": True}, {"conv": 1}, (3, 2, 1)),
    ],
    ids=str,
)
def test_a_sampled_network_has_its_kernels_and_not_those_of_another(architecture, wrong, shape):
    x, options = np.random.default_rng(0).normal(size=(3, *shape)), BASE | architecture
    sampled = sample(network(**options), x, 2, width=128, draws=100)
    assert worst_deviation(sampled, verify.kernel(x, depth=2, **options)) < 4
    assert worst_deviation(sampled, verify.kernel(x, depth=2, **options | wrong)) > 6
