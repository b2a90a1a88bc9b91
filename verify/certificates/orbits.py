"""Enclose the named roots of a recursion, and its orbit at a finite depth.

A map is iterated in mean-value form, F(X) in F(m) + F'(X)(X - m), so that a ball shrinks where the map contracts.

A flow is followed by Taylor polynomials P. The error e = x - P obeys e' = J e + d, where d is the defect of P, and J is
the Jacobian somewhere between x and P. Let M bound J from above on the diagonal and in size off it. Then |e| is at most
the solution of u' = M u + |d|, by the comparison theorem for cooperative systems.
"""

from functools import lru_cache

from flint import arb, arb_mat, arb_poly, arb_series, ctx

from derivations.formulas.tree import Formula, rational_value
from verify.certificates.balls import BallProgram, ball_of, rational
from verify.certificates.forms import core, derivative
from verify.certificates.reading import StatedRecursion
from verify.certificates.record import DEEPEST, Unproved

_MOST_FLOW_STEPS = 1500


def enclosed_roots(dynamics: StatedRecursion) -> dict[str, arb]:
    """Each root exists by a change of sign, is alone by the sign of the derivative, and is refined by Newton."""
    values: dict[str, arb] = {}
    for name, typed, low, high in dynamics.roots:
        program = BallProgram([core(typed), derivative(core(typed), name)], [name], values)
        ends = arb(rational(low)), arb(rational(high))
        ball = ends[0].union(ends[1])
        value, slope = program(ball)
        if not (value.is_finite() and abs(slope) > 0 and program(ends[0])[0] * program(ends[1])[0] < 0):
            raise Unproved(f"{name} is not shown to be the one root in its interval")
        for _ in range(ctx.prec.bit_length()):
            middle = ball.mid()
            if (better := middle - program(middle)[0] / program(ball)[1]).rad() < ball.rad():
                ball = better.intersection(ball)
        values[name] = ball
    return values


def first_depth(dynamics: StatedRecursion) -> int:
    first = rational_value(dynamics.first)
    if first is None or first.denominator > 1:
        raise Unproved("the index does not start at a whole number")
    return int(first)


class EnclosedOrbit:
    """Balls that hold the variables, in the order of `dynamics.variables`."""

    def __init__(self, dynamics: StatedRecursion) -> None:
        self.dynamics, self.roots, self.bits = dynamics, enclosed_roots(dynamics), ctx.prec
        self.first = first_depth(dynamics)
        rules, arguments = [*map(core, dynamics.rules)], (dynamics.index, *dynamics.variables)
        slopes: list[Formula] = [derivative(rule, x) for rule in rules for x in dynamics.variables]
        self._rules = BallProgram(rules, arguments, self.roots)
        self._with_slopes = BallProgram([*rules, *slopes], arguments, self.roots)
        self._states = {self.first: [ball_of(core(value), self.roots) for value in dynamics.start]}

    def at(self, depth: int) -> list[arb]:
        if not self.dynamics.variables:
            return []
        if not 0 <= depth - self.first <= DEEPEST:
            raise Unproved(f"depth {depth} is out of reach")
        if depth not in self._states:
            with ctx.workprec(self.bits):
                if self.dynamics.continuous:
                    # Always from the start, so that the enclosure does not depend on what was asked before.
                    self._states[depth] = self._flowed(arb(self.first), self._states[self.first], depth)
                else:
                    for n in range(self.first + len(self._states) - 1, depth):
                        self._states[n + 1] = self._stepped(arb(n), self._states[n])
        return self._states[depth]

    def _stepped(self, n: arb, state: list[arb]) -> list[arb]:
        values, middle = self._with_slopes(n, *state), [x.mid() for x in state]
        offsets, slopes, result = [x - m for x, m in zip(state, middle, strict=True)], iter(values[len(state) :]), []
        for plain, centered in zip(values, self._rules(n, *middle), strict=False):
            for offset in offsets:
                centered += next(slopes) * offset
            if not plain.is_finite():
                raise Unproved(f"the orbit's enclosure leaves the domain of the step at depth {n.unique_fmpz()}")
            result.append(centered if centered.is_finite() and centered.rad() < plain.rad() else plain)
        return result

    def _flowed(self, time: arb, state: list[arb], end: int) -> list[arb]:
        order, step, cap = self.bits // 10 + 6, arb(0.125), ctx.cap
        try:
            for _ in range(_MOST_FLOW_STEPS):
                if time == end:
                    return state
                taylor = self._taylor_polynomials(time, state, order)
                step = (step * 1.5).mid().min(end - time)
                while (after := self._after(time, state, taylor, step, order)) is None:
                    # Short binary numbers keep the time exact.
                    step = (step * 0.7 * 2**40).floor() / 2**40
                    if not step > 2**-30:
                        raise Unproved(f"the flow cannot be enclosed past time {float(time):.4g}")
                time, state = time + step, after
                step = (step * 2**40).ceil() / 2**40
        finally:
            ctx.cap = cap
        raise Unproved("the flow is too stiff to enclose")

    def _taylor_polynomials(self, time: arb, state: list[arb], order: int) -> list[arb_poly]:
        """By Newton's method, which doubles the terms. They need not be right, since their defect is bounded later."""
        rows, size = [[x.mid()] for x in state], len(state)
        while (known := len(rows[0])) <= order:
            ctx.cap = count = min(2 * known - 1, order)
            curve = (arb_series(row, prec=count) for row in rows)
            series = [_coefficients(s, count) for s in self._with_slopes(arb_series([time, 1], prec=count), *curve)]
            # The terms past the known ones are so small that they act on the slope only through the Jacobian.
            for k in range(known - 1, count):
                for i, row in enumerate(rows):
                    jacobian = zip(series[size * (i + 1) : size * (i + 2)], rows, strict=True)
                    effects = (slope[k - m] * x[m] for slope, x in jacobian for m in range(known, k + 1))
                    row.append((sum(effects, series[i][k]) / (k + 1)).mid())
        return [arb_poly(row) for row in rows]

    def _after(self, time: arb, state: list[arb], taylor: list[arb_poly], step: arb, order: int) -> list[arb] | None:
        """The state one step later, or None if the step is too long."""
        size, span = len(state), arb(0).union(step)
        ends = [p(step) for p in taylor]
        tolerances = [
            (abs(x) + abs(end)).upper() * arb(2) ** (-self.bits // 2) for x, end in zip(state, ends, strict=True)
        ]
        values = self._ranges(self._rules, time, taylor, span, order, [p.derivative() for p in taylor])
        defects = [abs(value).upper() for value in values]
        if not all(defect * step <= tolerance for defect, tolerance in zip(defects, tolerances, strict=True)):
            return None
        # The Jacobian is bounded within this distance of P, and the error is then shown to stay inside it.
        errors = [x.rad() for x in state]
        room = [(error + tolerance).upper() * 2**20 for error, tolerance in zip(errors, tolerances, strict=True)]
        thick = [p + arb(0, r) for p, r in zip(taylor, room, strict=True)]
        values = self._ranges(self._with_slopes, time, thick, span, order // 2, [])
        if not all(value.is_finite() for value in values):
            return None
        bound, rising = arb_mat(size + 1, size + 1), arb_mat(size + 1, size + 1)
        for i in range(size):
            for j, slope in enumerate([*values[size * (i + 1) : size * (i + 2)], defects[i]]):
                bound[i, j] = (slope if i == j else abs(slope)).upper()
                rising[i, j] = bound[i, j].max(0)
        last, largest = ((matrix * step).exp() * arb_mat(size + 1, 1, [*errors, 1]) for matrix in (bound, rising))
        if not all(largest[i, 0] < room[i] for i in range(size)):
            return None
        return [end + arb(0, last[i, 0].abs_upper()) for i, end in enumerate(ends)]

    def _ranges(
        self, program: BallProgram, time: arb, curve: list[arb_poly], span: arb, order: int, less: list[arb_poly]
    ) -> list[arb]:
        """Each output along the curve, less a polynomial of a degree below the order, by Taylor's theorem."""
        ctx.cap = order + 1

        def expanded(point: arb) -> list[list[arb]]:
            moved = [arb_series(p(arb_poly([point, 1])).coeffs()[: order + 1], prec=order + 1) for p in curve]
            outputs = program(arb_series([time + point, 1], prec=order + 1), *moved)
            return [_coefficients(output, order + 1) for output in outputs]

        polynomials = [arb_poly([*a[:-1], b[-1]]) for a, b in zip(expanded(arb(0)), expanded(span), strict=True)]
        return [(p - less[i] if less else p)(span) for i, p in enumerate(polynomials)]


def _coefficients(value: arb | arb_series, count: int) -> list[arb]:
    """With NaN throughout if one is not finite."""
    known = value.coeffs() if isinstance(value, arb_series) else [value]
    if not all(c.is_finite() for c in known) or (isinstance(value, arb_series) and value.prec < count):
        return [arb("nan")] * count
    return [*known, *[arb(0)] * count][:count]


@lru_cache(maxsize=16)
def enclosed_orbit(dynamics: StatedRecursion, bits: int) -> EnclosedOrbit:
    with ctx.workprec(bits):
        return EnclosedOrbit(dynamics)
