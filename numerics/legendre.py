"""Gauss-Legendre rules, orthonormal Legendre polynomials on [-1, 1], and a few matrices that are built from them."""

from functools import cache, lru_cache

import numpy as np
from flint import arb, ctx
from numpy.polynomial import legendre

# Enough for all 53 bits of a node near an end or near the middle.
_ROUNDED_FROM_BITS = 80


@lru_cache(maxsize=128)
def gauss_balls(size: int, bits: int) -> list[tuple[arb, arb]]:
    """The rule on [0, 1], as (node, weight) in descending order of the nodes."""
    with ctx.workprec(bits):
        roots = (arb.legendre_p_root(size, k, weight=True) for k in range(size))
        return [((1 + x) / 2, weight / 2) for x, weight in roots]


@cache
def unit_gauss(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and weights on [0, 1], correctly rounded. NumPy's own weights lose a digit or two near the ends."""
    nodes, weights = np.array(gauss_balls(size, _ROUNDED_FROM_BITS), dtype=float).T.copy()
    return nodes, weights


@cache
def gauss(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The ascending nodes and their weights on [-1, 1], correctly rounded."""
    with ctx.workprec(_ROUNDED_FROM_BITS):
        rule = [(2 * node - 1, 2 * weight) for node, weight in reversed(gauss_balls(size, _ROUNDED_FROM_BITS))]
    nodes, weights = np.array(rule, dtype=float).T.copy()
    return nodes, weights


def _norms(size: int) -> np.ndarray:
    return np.sqrt(np.arange(size) + 0.5)


def polynomials(points: np.ndarray, size: int) -> np.ndarray:
    """The first `size` polynomials, along a new last axis."""
    return legendre.legvander(points, size - 1) * _norms(size)


@cache
def transform(size: int) -> np.ndarray:
    """The matrix from values at the Gauss nodes to coefficients."""
    nodes, weights = gauss(size)
    return polynomials(nodes, size).T * weights


@cache
def antiderivative(size: int) -> np.ndarray:
    """The matrix from `size` coefficients to the `size` + 1 of the integral from -1."""
    return legendre.legint(np.diag(_norms(size)), lbnd=-1) / _norms(size + 1)[:, None]


def derivative(coefficients: np.ndarray) -> np.ndarray:
    """The coefficients of the derivative, for each column of coefficients."""
    size = len(coefficients)
    return legendre.legder(coefficients * _norms(size)[:, None]) / _norms(size - 1)[:, None]


@cache
def correlations(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances s and matrices C(s), with sum of r(s) C(s) = the integral of P_m(x) r(|x - y|) P_n(y).

    Integrating along the distance keeps the kink at x = y on the edge of the domain, where it costs no accuracy.
    """
    spare_for_kernel = 16
    outer, outer_weights = gauss(size + spare_for_kernel)
    inner, inner_weights = gauss(size)
    distances = outer + 1
    halves = (1 - distances / 2)[:, None]
    lower = halves * (inner + 1) - 1
    weighted = polynomials(lower, size) * (outer_weights[:, None] * halves * inner_weights)[..., None]
    one_side = weighted.transpose(0, 2, 1) @ polynomials(lower + distances[:, None], size)
    return distances, one_side + one_side.transpose(0, 2, 1)
