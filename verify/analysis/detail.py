"""How fine the numbers of a recursion are, and how late its step still changes."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

import sympy as sp
from flint import arb, fmpq

from derivations.common.errors import Undecided
from derivations.errors import Abstain
from derivations.formulas.derived import from_sympy
from derivations.formulas.opaque import AtDepth, Opaque
from derivations.formulas.symbolic import Dual, symbolic
from derivations.formulas.symbolic_averages import Gaussian
from numerics.enclosures.detail import detail_of_a_series
from numerics.enclosures.evaluation import BallEvaluator
from numerics.estimate import exactly, log10_size, precision
from verify.analysis.context import Context

MOST_DETAIL_DIGITS, _BUMP_WORK = 600, 100_000
_FEW_STEPS, _LATEST_TURN = 64, 100_000
_EARLY_STEPS, _LARGEST_EARLY_VALUE = 8, 1e300
# The shortest of these times catch a term that a stiff equation soon damps.
_EARLY_TIMES = (Fraction(0), *(Fraction(2) ** k for k in range(-16, 4)))
# A part has settled if its logarithm changes by less than this share between two depths.
_SETTLED_SHARE = 0.02
_BESIDE = fmpq(1001, 1000)
# The lowest effort sees so many digits, and their square too.
PLAIN_DIGITS = 16

# About how far these functions are from their limits, at a large argument.
_DISTANCE_FROM_LIMIT: dict[type, Callable[[sp.Expr], sp.Expr]] = {
    sp.tanh: lambda x: sp.exp(-2 * abs(x)),
    sp.coth: lambda x: sp.exp(-2 * abs(x)),
    sp.erf: lambda x: sp.exp(-(x**2)),
    sp.erfc: lambda x: sp.exp(-(x**2)),
    sp.zeta: lambda x: sp.exp(-abs(x) * sp.log(2), evaluate=False),
    # These are twice as fine as their size, since they differ from an exponential by its inverse.
    sp.sinh: lambda x: sp.exp(-2 * abs(x)),
    sp.cosh: lambda x: sp.exp(-2 * abs(x)),
}


@lru_cache(maxsize=256)
def detail_digits(context: Context, *exprs: sp.Expr) -> int:
    """Digits of the finest detail in the numbers of a system, or of `exprs`: 40 for 1 - 1e-40, and 0 for 3/10.

    A system with such a detail can pass for its neighbour without it, to that many digits and for that many decades.
    """
    recursion = context.case.required_recursion
    whole = sp.Tuple(*map(context.concrete, exprs or (*recursion.rules, *recursion.start)))
    inside = [average.body for average in whole.atoms(Gaussian)]
    orbits = [call.label.dynamics for call in whole.atoms(AtDepth)]
    inside += [symbolic(formula) for dynamics in orbits for formula in (*dynamics.start, *dynamics.rules)]
    finest = max((math.log10(max(abs(r.p), r.q)) for r in sp.Tuple(whole, *inside).atoms(sp.Rational)), default=0)
    # exp(-x) at a start of 1000 is as fine as 1e-434.
    arguments = (recursion.index, *recursion.variables)
    parts = [
        part
        for part in whole.atoms(sp.Function, sp.Pow)
        if not context.quantities(part) and not (exprs and part.free_symbols) and not part.has(Opaque)
    ]
    # So is tanh(500), which differs from 1 by about exp(-1000).
    parts += [_DISTANCE_FROM_LIMIT[type(p)](*p.args) for p in parts if type(p) in _DISTANCE_FROM_LIMIT and p.is_number]
    # And so is a sum that nearly cancels, whether it is a constant of the formula or the first step's change.
    constants = (sp.Add(*(term for term in part.args if term.is_number)) for part in whole.atoms(sp.Add))
    parts += [constant for constant in constants if constant.is_Add]
    if not exprs and not context.case.network:
        rules = zip(recursion.variables, whole, strict=False)
        parts += [rule if recursion.continuous else rule - x for x, rule in rules]
    try:
        with precision(30 if context.case.network or whole.has(Opaque) else MOST_DETAIL_DIGITS + 100):
            start = context.derived_function((), (recursion.first, *recursion.start))()
            sizes = [
                abs(log10_size(v))
                for v in context.derived_function(arguments, parts)(*start)
                if v.is_finite() and not v.contains(0)
            ]
    except Abstain:
        sizes = []
    if not (exprs or context.case.network or context.quantities(whole) or whole.has(Opaque, Dual)):
        sizes += [_faint_terms(context), 0 if recursion.continuous else _early_detail(context)]
    return within_limit(max([finest, *sizes]))


def _faint_terms(context: Context) -> float:
    """Digits of a term that is tiny all along the early orbit, as t^300*exp(-300*t) is. Its start may not show it."""
    recursion, points = context.case.required_recursion, []
    rules = sp.Tuple(*map(context.concrete, recursion.rules))
    terms = {*rules, *(term for total in rules.atoms(sp.Add) for term in total.args)}
    moving = [term for term in terms if term.free_symbols and term.atoms(sp.Function, sp.Pow)]
    if not moving or not recursion.variables:
        return 0
    first = Fraction(recursion.first.p, recursion.first.q)
    depths = (first + t for t in _EARLY_TIMES) if recursion.continuous else (int(first) + k for k in range(_FEW_STEPS))
    with suppress(Undecided), precision(2 * PLAIN_DIGITS):
        for depth in depths:
            state = context.orbit(PLAIN_DIGITS).at(depth)
            if not all(abs(value) < _LARGEST_EARLY_VALUE for value in state):
                break
            points.append((depth, state))
    finest = 0.0
    with suppress(Undecided), precision(MOST_DETAIL_DIGITS + 100):
        function = context.derived_function((recursion.index, *recursion.variables), moving)
        for values in zip(*(function(exactly(Fraction(depth)), *state) for depth, state in points), strict=True):
            finest = max(
                finest, min((-log10_size(v) for v in values if v.is_finite() and not v.contains(0)), default=0)
            )
    return finest if finest > PLAIN_DIGITS else 0


def _early_detail(context: Context) -> float:
    """Digits of a change in the first steps that is tiny all at once, as that of y + x^200 is when x falls to 1/10.

    The orbit may keep it for good. Changes that shrink gradually are no detail.
    """
    recursion, finest = context.case.required_recursion, 0.0
    rules = sp.Tuple(*map(context.concrete, recursion.rules))
    with suppress(Undecided), precision(MOST_DETAIL_DIGITS + 100):
        step = context.derived_function((recursion.index, *recursion.variables), rules.args)
        n, *state = context.derived_function((), (recursion.first, *recursion.start))()
        watched = set(range(len(state)))
        for k in range(_EARLY_STEPS):
            before, state = state, [*step(n + k, *state)]
            if not all(abs(value) < _LARGEST_EARLY_VALUE for value in state):
                break
            for i in [*watched]:
                change = state[i] - before[i]
                if not change.contains(0) and (size := -log10_size(change)) > PLAIN_DIGITS:
                    watched.remove(i)
                    # A variable that itself falls so fast is seen to all its digits.
                    if size > 2 * PLAIN_DIGITS and abs(state[i]) > abs(change) / 2:
                        finest = max(finest, size)
    return finest


def lasting_detail(context: Context, early: Sequence[arb], late: Sequence[arb], *exprs: sp.Expr) -> int:
    """Digits of the detail that is about the same at these two values of the index and the variables."""
    if not (parts := varying_parts(context, *exprs)):
        return 0
    finest = _lasting_size(context, parts, early, late)
    # Terms that cancel only at the limit are no detail, so a cancellation is read a little way off it.
    with precision(MOST_DETAIL_DIGITS + 100):
        beside = ([(value.mid() * _BESIDE).mid() for value in point] for point in (early, late))
        finest = max(finest, _lasting_size(context, _cancellations(context, *exprs), *beside))
    return math.ceil(finest) if finest > PLAIN_DIGITS else 0


def _lasting_size(context: Context, parts: Sequence[sp.Expr], early: Sequence[arb], late: Sequence[arb]) -> float:
    recursion, finest = context.case.required_recursion, 0.0
    if parts:
        with suppress(Undecided):
            function = context.derived_function((recursion.index, *recursion.variables), parts)
            for values in zip(function(*early), function(*late), strict=True):
                before, after = (abs(abs(value).log_base(10)) for value in values)
                if abs(after - before) < _SETTLED_SHARE * after:
                    finest = max(finest, min(float(after), 1e300))
    return finest


def _cancellations(context: Context, *exprs: sp.Expr) -> list[sp.Expr]:
    """What each sum of functions of one variable leaves of its first term, as in tan(sin(x)) - sin(tan(x))."""
    recursion = context.case.required_recursion
    sums = sp.Tuple(*map(context.concrete, exprs or recursion.rules)).atoms(sp.Add)
    groups = ([term for term in total.args if term.free_symbols == {x}] for total in sums for x in recursion.variables)
    return [sp.Add(*group) / group[0] for group in groups if sum(term.has(sp.Function) for term in group) > 1]


def varying_parts(context: Context, *exprs: sp.Expr) -> list[sp.Expr]:
    """The functions and powers in the step, or in `exprs`, and their ratios to the terms beside them.

    There are none if anything there is measured.
    """
    recursion = context.case.required_recursion
    whole = sp.Tuple(*map(context.concrete, exprs or recursion.rules))
    is_measured = context.case.network or context.most_digits() or context.quantities(whole) or whole.has(Opaque)
    if is_measured or not recursion.variables:
        return []
    names = {recursion.index, *recursion.variables}
    parts = [*whole.atoms(sp.Function, sp.Pow)]
    parts += [_DISTANCE_FROM_LIMIT[type(p)](*p.args) for p in parts if type(p) in _DISTANCE_FROM_LIMIT]
    # Two terms may both keep moving, and yet stay many digits apart, as exp(x) and exp(n) do if x - n tends to 500.
    for total in whole.atoms(sp.Add):
        moving = [term for term in total.args if not term.is_number]
        exponentials = [term for term in moving if term.has(sp.exp) or _has_a_moving_exponent(term)]
        parts += {term / other for term in exponentials for other in moving}
    return [part for part in parts if part.free_symbols and part.free_symbols <= names]


def _has_a_moving_exponent(term: sp.Expr) -> bool:
    return any(power.exp.free_symbols for power in term.atoms(sp.Pow))


def within_limit(finest: float) -> int:
    """These digits of detail as a whole number, or 0 if they are few. Raises `Abstain` if they are too many."""
    if finest > MOST_DETAIL_DIGITS:
        raise Abstain(f"its numbers have detail at {finest:.3g} digits, past the limit of {MOST_DETAIL_DIGITS}")
    return math.ceil(finest) if finest > 6 else 0


@lru_cache(maxsize=256)
def summed_digits(context: Context) -> int:
    """Digits to which a variable that adds up a wide, smooth bump can agree with the bump's integral.

    A product adds up logarithms.
    """
    recursion, finest = context.case.required_recursion, 0.0
    n = recursion.index
    for x, rule in () if recursion.continuous else zip(recursion.variables, recursion.rules, strict=True):
        step = context.concrete(rule)
        term = sp.log(abs(step / x)) if (step - x).has(x) else step - x
        if term.free_symbols != {n} or context.quantities(term) or term.has(Dual, Opaque):
            continue
        # Signs that alternate leave the width of a bump as it is.
        term = term.replace(lambda part: part.is_Pow and part.base.is_negative, lambda part: (-part.base) ** part.exp)
        body, evaluator = context.program((n.name,), (from_sympy(term),)), BallEvaluator()
        evaluator.deadline = _BUMP_WORK
        with precision(30):
            finest = max(finest, detail_of_a_series(evaluator, body, fmpq(int(recursion.first))))
    return math.ceil(min(finest, MOST_DETAIL_DIGITS))


@lru_cache(maxsize=256)
def turning_depth(context: Context) -> int:
    """The last depth at which a step can still change its character, as 1/(n + 1000) and max(n, 1000) do at 1000."""
    recursion = context.case.required_recursion
    n, rules = recursion.index, sp.Tuple(*map(context.concrete, recursion.rules))
    gaps = [a - b for part in rules.atoms(sp.Rel, sp.Min, sp.Max) for a, b in itertools.combinations(part.args, 2)]
    turning = 0.0
    for part in (*rules.atoms(sp.Add), *gaps):
        terms = [term.as_coeff_exponent(n) for term in sp.Add.make_args(part)]
        sizes = {power: abs(c) for c, power in terms if c.is_number and power.is_Rational and c != 0}
        for (low, a), (high, b) in itertools.combinations(sorted(sizes.items()), 2):
            turning = max(turning, float((a / b).n() ** (1 / (high - low))))
    if turning > _LATEST_TURN:
        raise Abstain(f"its step takes its final form only after depth {turning:.3g}, past the limit of {_LATEST_TURN}")
    return math.ceil(turning) if turning > _FEW_STEPS else 0
