"""The circle's spectrum against methods that share no code with it."""

from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np
import pytest
from flint import arb, arb_mat, fmpq

from numerics.circle.density import piecewise_constant, region_at
from numerics.circle.kernels import Kernel
from numerics.circle.spectrum import spectrum
from numerics.circle.sphere import multiplicity, sphere_eigenvalues
from numerics.errors import DataError, OutOfReach
from numerics.estimate import precision
from numerics.threads import one_thread


def edges_of(widths, start=Fraction(-1, 2)):
    return [start, *(start + Fraction(end) / sum(widths) for end in accumulate(widths))]


def ball(number):
    return arb(fmpq(*Fraction(number).as_integer_ratio()))


def exponential(matrix):
    """By squaring midpoints: with a huge norm and small eigenvalues, the radii would grow for no reason."""
    squarings = int(float(sum(map(abs, matrix.entries()), arb(1)))).bit_length()
    result = (matrix / 2**squarings).exp()
    for _ in range(squarings):
        result = (result * result).mid()
    return result


def shooting_determinant(heights, edges, eigenvalue):
    """Vanishes exactly at the eigenvalues of the two-layer operator. There is no mesh.

    The kernel is a combination of e(d) = (1, d, cos d, sin d, d cos d, d sin d), so the moments y(x), the integrals
    of e(x - z) p f over the half circle behind x, obey an ODE with constant coefficients on each piece. The state is
    y(x), y(x + pi), and the parts of both that were gathered since x = 0. At x = pi those parts are the whole.
    """
    pi = arb.pi()
    total = 2 * pi * ball(sum(h * (b - a) for h, (a, b) in zip(heights, pairwise(edges), strict=True)))
    entering, leaving = np.array([1, 0, 1, 0, 0, 0]), np.array([1, pi, -1, 0, -pi, 0])
    behind, ahead, none = np.array([pi, -1, pi, 0, -1, 0]), np.array([0, 1, 0, 0, -1, 0]), np.zeros(6, int)
    drift = np.zeros((6, 6), int)
    drift[[1, 2, 3, 4, 4, 5, 5], [0, 3, 2, 2, 5, 3, 4]] = [1, -1, 1, 1, -1, 1, 1]
    here = np.outer(np.r_[entering, -leaving, entering, none], np.r_[behind, ahead, none, none])
    opposite = np.outer(np.r_[-leaving, entering, none, entering], np.r_[ahead, behind, none, none])
    free, here, opposite = (arb_mat(m.tolist()) for m in (np.kron(np.eye(4, dtype=int), drift), here, opposite))
    state, half = arb_mat(np.eye(24, 12, dtype=int).tolist()), Fraction(1, 2)
    for a, b in pairwise(sorted({0, half, *(edge % half for edge in edges)})):
        near, far = (ball(heights[region_at(edges, a + turn)]) / (4 * pi * total * eigenvalue) for turn in (0, half))
        state = exponential((free + here * near + opposite * far) * (2 * pi * ball(b - a))) * state
    return arb_mat([[state[12 + i, j] - int(j == (i + 6) % 12) for j in range(12)] for i in range(12)]).det()


HARD = {
    "the paper's": ([1, 2, 4], [1, 1, 1], 60),
    "eight uneven pieces": ([3, 0, 1, 900, 7, 0, 40, 2], [5, 11, 2, 1, 17, 3, 8, 6], 60),
    "one sliver": ([1, 0], [1, 10**15], 150),
    "three scales": ([10**24, 1, 10**22, 0], [1, 10**12, 3, 10**11], 150),
}


@pytest.mark.parametrize("name", HARD)
def test_each_error_bar_holds_a_root_of_the_shooting_determinant(name):
    heights, widths, digits = HARD[name]
    edges = edges_of(widths)
    found = spectrum(piecewise_constant(heights, edges), Kernel(), 12)
    assert (found.errors < 3e-14 * found.eigenvalues).all()
    with precision(digits):
        for i, (value, error) in enumerate(zip(found.eigenvalues, found.errors, strict=True)):
            above, below = (shooting_determinant(heights, edges, arb(value) + side * error) for side in (1, -1))
            # The determinant is 1 at infinity, so its sign also says that no single root was skipped.
            assert (-1) ** i * above > 0 > (-1) ** i * below


@pytest.mark.parametrize("depth", [None, 1, 3])
def test_a_gram_matrix_has_the_same_spectrum_and_eigenfunctions(depth):
    kernel, x = Kernel(depth), (np.arange(900) + 0.5) * 2 * np.pi / 900 - np.pi
    roots = np.sqrt(np.repeat([1, 0, 4], 300) / 1500)
    values = kernel(np.pi - np.abs(np.pi - np.abs(x[:, None] - x)))
    found = spectrum(piecewise_constant([1, 0, 4]), kernel, 12)
    functions, errors = found.eigenfunctions(x)
    with one_thread():
        assert found.eigenvalues == pytest.approx(np.linalg.eigvalsh(roots[:, None] * values * roots)[:-13:-1], 1e-3)
    assert (functions * roots**2) @ functions.T == pytest.approx(np.eye(12), abs=1e-3)
    # The eigenvalue equation holds where there is no data, too.
    assert (functions * roots**2) @ values / found.eigenvalues[:, None] == pytest.approx(functions, abs=0.02)
    assert errors.max() < 1e-9


def test_two_hundred_uniform_eigenvalues_have_their_closed_forms():
    q = np.arange(2.0, 101)
    tail = np.where(q % 2, 1 / q**2, (q**2 + 1) / (q**2 - 1) ** 2) / np.pi
    exact = np.repeat(np.r_[np.pi / 4 + 1 / np.pi, np.pi / 8 + 1 / np.pi, tail], 2)[1:201] / (2 * np.pi)
    found = spectrum(piecewise_constant([5, 5, 5], edges_of([1, 70, 13])), Kernel(), 200)
    assert (np.abs(found.eigenvalues - exact) <= found.errors).all()
    assert (found.errors < 1e-13 * exact).all()


def test_the_narrowest_piece_is_a_string_with_free_ends():
    width = Fraction(1, 10**100)
    found = spectrum(piecewise_constant([1, 0], [Fraction(0), width, Fraction(1)]), Kernel(), 30)
    string = 2 * float(width) / (np.pi * np.arange(1, 30)) ** 2
    assert found.eigenvalues == pytest.approx([0.5, *string], rel=2e-14, abs=0)


def test_turning_a_random_density_changes_no_earned_digit():
    random = np.random.default_rng(6)
    for _ in range(25):
        pieces = random.integers(2, 9)
        heights = [1, *(Fraction(10 ** random.uniform(-25, 25)) * (random.random() > 0.2) for _ in range(pieces - 1))]
        widths = [Fraction(10 ** random.uniform(-20, 0) ** random.choice([0, 1])) for _ in range(pieces)]
        first, second = (
            spectrum(piecewise_constant(heights, edges_of(widths, Fraction(random.random()))), Kernel(), count)
            for count in (12, 17)
        )
        assert (first.errors < 3e-14 * first.eigenvalues).all()
        assert (np.abs(first.eigenvalues - second.eigenvalues[:12]) <= first.errors).all()


@pytest.mark.parametrize("depth", [2, 10, 50])
def test_deep_error_bars_hold_the_fourier_coefficients(depth):
    exact = np.sort(np.repeat([float(value) for value in sphere_eigenvalues(Kernel(depth), 1, 30)], 2)[1:])[::-1]
    found = spectrum(piecewise_constant([1, 1, 1]), Kernel(depth), 20)
    assert (np.abs(found.eigenvalues - exact[:20]) <= found.errors).all()


def test_the_sphere_has_the_closed_forms_of_one_hidden_layer():
    values = sphere_eigenvalues(Kernel(1), 2, 5)
    with precision(40):
        assert all(
            v.contains(ball(x)) and v.rad() < 1e-19
            for v, x in zip(values, ("1/2", "1/3", "5/64", 0, "1/192"), strict=True)
        )


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_the_sphere_spectrum_sums_to_the_diagonal(dimension):
    shares = [
        multiplicity(dimension, l) * float(v) for l, v in enumerate(sphere_eigenvalues(Kernel(3), dimension, 201))
    ]
    # The tail falls like 1/degree, so the sums to 100 and to 200 extrapolate to the whole.
    assert 2 * sum(shares) - sum(shares[:101]) == pytest.approx(4, abs=0.002)


def test_requests_past_the_limits_are_refused():
    with pytest.raises(DataError, match="1 to 1000"):
        spectrum(piecewise_constant([1]), Kernel(), 1001)
    with pytest.raises(OutOfReach, match="below 1e-280"):
        sphere_eigenvalues(Kernel(), 1000, 1000)
