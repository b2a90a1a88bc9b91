"""Whatever the prover proves is true at points that it never saw, and a region holds just the points that it should."""

import itertools
import sys

import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.proofs.effort import attempt
from derivations.proofs.facts import Condition, Facts
from derivations.proofs.prover import prove
from derivations.proofs.regions import regions

x, y = sp.symbols("x y", real=True)
GRID = [sp.Rational(n, 2) for n in (-9, -2, -1, 0, 1, 2, 4, 21)]

formulas = st.recursive(
    st.sampled_from([x, y, x, sp.S.One, sp.S(2), sp.S.Half]),
    lambda parts: st.one_of(
        st.builds(
            lambda f, a: f(a), st.sampled_from([sp.exp, sp.log, sp.sqrt, sp.sin, sp.cos, sp.atan, sp.floor, abs]), parts
        ),
        st.builds(
            lambda f, a, b: f(a, b),
            st.sampled_from([sp.Add, sp.Mul, lambda a, b: a - b, lambda a, b: a / b]),
            parts,
            parts,
        ),
    ),
    max_leaves=4,
)
conditions = st.builds(
    Condition,
    st.sampled_from([x, y, 1 - x, x - y, y - x - 1, x * y - 1, 4 - x**2 - y**2, x + 1]),
    st.sampled_from([">", ">=", ">=", "=", "!="]),
)


def inside(facts):
    points = ({x: a, y: b} for a, b in itertools.product(GRID, GRID))
    return [point for point in points if all(c.at(point).truth for c in facts)]


def is_real_throughout(expr, point):
    return all(part.xreplace(point).is_real for part in sp.preorder_traversal(expr))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(formulas, formulas, st.sampled_from([">", ">=", "="]), st.lists(conditions, max_size=2))
def test_nothing_false_is_proved(left, right, relation, facts):
    goal = Condition(left - right, relation)
    if not goal.expr.has(sp.zoo, sp.nan, sp.I) and prove(goal, Facts(tuple(facts)), thorough=False):
        points = [point for point in inside(facts) if is_real_throughout(goal.expr, point)]
        assert all(goal.at(point).truth is not False for point in points)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(conditions, min_size=1, max_size=3))
def test_regions_hold_the_points_that_meet_the_conditions_and_no_others(facts):
    def holds(region, point):
        bounds = [
            Condition.positive(sign * (axis.variable - bound.value), bound.strict)
            for axis in region.axes
            for sign, side in ((1, axis.lower), (-1, axis.upper))
            for bound in side
        ]
        solved = [Condition(name - value, "=") for name, value in region.solved]
        return all(condition.at(point).truth for condition in (*bounds, *solved, *region.rest))

    found = regions((x, y), Facts(tuple(facts)))
    assert [point for point in inside([]) if any(holds(region, point) for region in found)] == inside(facts)


def test_an_endless_computation_is_stopped_even_if_it_catches_errors():
    def endless():
        while True:
            try:
                sp.expand((x + 1) ** 2)
            except Exception:
                continue

    before = sys.gettrace()
    assert attempt(2000, endless) is None
    assert sys.gettrace() is before


def test_an_attempt_is_still_bounded_after_one_inside_it():
    def endless():
        while True:
            attempt(100_000, lambda: sum(range(2000)))

    assert attempt(20_000, endless) is None
