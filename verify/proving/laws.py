"""Extend each variable's leading terms to a law, by Newton's method in tail arithmetic.

With the residual R = F(S) - S(n + 1) and the slope J = F'(S), the correction d solves d(n + 1) - J*d(n) = R, term by
term. A solution h of the homogeneous equation brings a free constant, if the law gets as far as h. The first term that
is left out gives the shape of the tube's radius.
"""

import graphlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from flint import arb, fmpq

from derivations.formulas.tree import Formula, call, name, unused
from verify.certificates.closed_forms import check_closed_form, exact_state
from verify.certificates.constants import enclosure
from verify.certificates.elementary import ElementaryField
from verify.certificates.expansions import TailEvaluator
from verify.certificates.forms import derivative
from verify.certificates.monomials import GrowthMonomial, TailRing
from verify.certificates.orbits import enclosed_roots, first_depth
from verify.certificates.reading import StatedRecursion
from verify.certificates.record import Unproved
from verify.certificates.tails import TailSum, largest
from verify.certificates.tubes import Tube, TubeArithmetic, later_states
from verify.proving.matching import NoClosedRoot, isolated, matched
from verify.proving.printing import constant_formula, interval_text, monomial_formula, tail_formula
from verify.proving.products import product_form
from verify.proving.seeds import FormalOrbit, shifted_index

# Only the terms matter to Newton's method, so it expands from a depth at which every leading term decides.
FAR_OUT = 2**40
# Levels that the arithmetic carries beyond those of a law, since a residual cancels those of one power of n.
SPARE_LEVELS = 3
_MOST_PASSES = 7


@dataclass(frozen=True, eq=False)
class OrbitLaws:
    """Tubes whose radii lack a factor, and whose constants have only the approximate `values`.

    The arithmetic carries `spare` more levels than a law. `dynamics` has a root for each fixed point that needs one.
    """

    dynamics: StatedRecursion
    period: int
    origin: int
    order: int
    tubes: tuple[Tube, ...] = ()
    values: tuple[tuple[str, arb], ...] = ()
    spare: int = SPARE_LEVELS

    @property
    def t(self) -> Formula:
        return shifted_index(self.dynamics.index, self.origin)

    @property
    def exact_levels(self) -> int:
        """One past those of the law's own residual, so that the first decimal terms cancel exactly too."""
        return self.order + self.spare + 1

    def arithmetic(self, field: ElementaryField, levels: int, start: int = FAR_OUT, exact: int = 0) -> TubeArithmetic:
        ring = TailRing(field, start, levels + self.spare, exact or self.exact_levels)
        return TubeArithmetic(self.dynamics, ring, self.period, self.origin)

    def constants(self) -> dict[str, arb]:
        return enclosed_roots(self.dynamics) | dict(self.values)


def derive_laws(dynamics: StatedRecursion, formal: FormalOrbit, order: int, taken: Sequence[str]) -> OrbitLaws:
    """Laws of `order` levels, or more if they go in small powers of the index. No new name is `taken`."""
    spare = max(SPARE_LEVELS, *(formal.leading[x].fineness + 1 for x in dynamics.variables))
    laws = OrbitLaws(dynamics, formal.period, formal.origin, order + spare - SPARE_LEVELS, spare=spare)
    rules = later_states(dynamics, ElementaryField(dynamics, laws.constants()), formal.period)[-1]
    drivers = {x: sorted(rules[x].names.intersection(dynamics.variables) - {x}) for x in dynamics.variables}
    try:
        in_order = [*graphlib.TopologicalSorter(drivers).static_order()]
    except graphlib.CycleError as error:
        cycle = " and ".join(f"`{x}`" for x in sorted(set(error.args[1])))
        raise Unproved(f"{cycle} drive each other") from error
    for x in in_order:
        constant, root = (unused(stem, *map(name, taken)).label for stem in (f"C_{x}", f"{x}_star"))
        laws, seed, value = _exact_seed(laws, x, formal, constant, root)
        laws = _extended(laws, Tube(x, seed), constant, value)
    return laws


def _exact_seed(
    laws: OrbitLaws, x: str, formal: FormalOrbit, constant: str, root: str
) -> tuple[OrbitLaws, Formula, arb]:
    """The leading terms with exact numbers, and the value of the free constant, which the step leaves open."""
    seed, numbers = formal.leading[x].formula, dict(formal.leading[x].numbers)

    def residual(field: ElementaryField, values: Mapping[str, Formula]) -> TailSum:
        return TailStep(laws.arithmetic(field, 1), x, seed.substituted(values), laws.tubes, laws.t).residual

    try:
        values = matched(laws.dynamics, laws.constants(), numbers, residual)
    except NoClosedRoot as found:
        equation = found.equation.substituted({found.unknown: name(root)})
        if not equation.names <= {root, *(known[0] for known in laws.dynamics.roots)}:
            raise
        low, high = map(Fraction, interval_text(numbers.pop(found.unknown)))
        laws = replace(laws, dynamics=replace(laws.dynamics, roots=(*laws.dynamics.roots, (root, equation, low, high))))
        seed = seed.substituted({found.unknown: name(root)})
        values = matched(laws.dynamics, laws.constants(), numbers, residual)
    left = [key for key in numbers if key not in values]
    if left[1:]:
        raise Unproved(f"the leading terms of {x} were not found in exact form")
    # Any number with no special arithmetic will do for a constant that comes later.
    value = numbers[left[0]] if left else formal.constants.get(x, arb(0))
    value = arb(0.7310585786300049, 1e-30) if value.contains(0) else value
    return laws, seed.substituted(values).substituted(dict.fromkeys(left, name(constant))), value


class TailStep:
    """The residual and the slope of one variable's step at its `center`."""

    def __init__(
        self, arithmetic: TubeArithmetic, x: str, center: Formula, earlier: Sequence[Tube], t: Formula
    ) -> None:
        self.arithmetic, self.ring, self.t = arithmetic, arithmetic.ring, t
        self.law, self.rule, self.x = arithmetic.now(center), arithmetic.states[-1][x], x
        self._at_center = TailEvaluator(self.ring, {**arithmetic.inside(earlier, short=False), x: self.law})
        self.residual = self._at_center(self.rule) - arithmetic.advanced(center)
        self.floor: GrowthMonomial | None = None
        self._images: dict[GrowthMonomial, TailSum] = {}

    @cached_property
    def slope(self) -> TailSum:
        return self._at_center(derivative(self.rule, self.x))

    def use_slope(self, slope: TailSum) -> "TailStep":
        self.slope, self._images = slope, {}
        return self

    def image(self, m: GrowthMonomial) -> TailSum:
        """m(n + 1) - J*m(n)."""
        if m not in self._images:
            ahead, floor = self.arithmetic.advanced, self.floor
            if floor and floor.key < (m / self.ring.n).key and not self.arithmetic.dynamics.continuous:
                # Nothing below the residual's own remainder is needed.
                level, logs = (ahead(monomial_formula(part, self.t)) for part in (m.level, m / m.level))
                self._images[m] = level.times(logs, floor) - self.slope.cut(floor / m).scaled(fmpq(1), m)
            else:
                self._images[m] = ahead(monomial_formula(m, self.t)) - self.slope.scaled(fmpq(1), m)
        return self._images[m]

    def preimage(self, m: GrowthMonomial, hint: GrowthMonomial | None = None) -> GrowthMonomial:
        """A monomial whose image leads with m. A resonance takes a factor n or log(n)."""
        ring = self.ring

        def candidates() -> Iterator[GrowthMonomial]:
            if hint:
                yield m * hint
            yield from (m, m * ring.n)
            for trial in (m, m * ring.n):
                if self.image(trial).terms:
                    yield m * trial / self.image(trial).lead
            if self.slope.terms:
                yield m / self.slope.lead

        for candidate in candidates():
            for t in (candidate, candidate * ring.log):
                image = self.image(t)
                if image.terms and image.lead is m and type(image.terms[m]) is not arb:
                    return t
        raise Unproved(f"a term of {self.x} lies outside the checker's scale")

    def solved(
        self, forcing: TailSum, law: TailSum, levels: int, frontier: GrowthMonomial | None = None
    ) -> tuple[TailSum, GrowthMonomial | None]:
        """The law plus the correction, to so many levels, and the first monomial that is left out.

        With a `frontier`, terms from there on may be balls.
        """
        ring, terms, rest, hint = self.ring, dict(law.terms), dict(forcing.terms), None
        floor, known = forcing.floor, {_row(m) for m in terms}
        self.floor = floor / ring.n if frontier and floor else None
        for _ in range(levels * (levels + 8)):
            if not rest:
                return TailSum(ring, terms), None
            m = max(rest, key=lambda m: m.key)
            if ring.field.is_zero(c := rest.pop(m)) or (frontier and m is not floor and enclosure(c).contains(0)):
                continue
            t = self.preimage(m, hint)
            hint, is_rough = t / m, type(c) is arb and not (frontier and t.key <= frontier.key)
            if is_rough or m is floor or len(known | {_row(t)}) > levels:
                break
            image = self.image(t)
            c = c * ring.field.inverse(image.terms[m])
            c = enclosure(c).mid() if frontier else c
            terms[t] = terms[t] + c if t in terms else c
            known.add(_row(t))
            floor = largest(floor, image.floor)
            for k, d in image.terms.items():
                if k is not m:
                    rest[k] = rest[k] - c * d if k in rest else -c * d
        return TailSum(ring, {k: c for k, c in terms.items() if frontier or k.key > t.key}), t

    def homogeneous(self) -> GrowthMonomial | None:
        """The leading monomial of h, from the large terms of the sum of log|J|, or of the integral of J for a flow."""
        ring, slope, is_flow = self.ring, self.slope, self.arithmetic.dynamics.continuous
        try:
            rate = slope if is_flow else _apply("log", slope.scaled(fmpq(slope.sign())))
            self.use_slope(TailSum.of(ring, 0 if is_flow else 1))
            large = TailSum(ring, {m: c for m, c in rate.terms.items() if (m * ring.n).direction >= 0})
            exponent = self.solved(large, TailSum(ring, {}), ring.levels)[0]
            return _apply("exp", exponent).lead
        except Unproved:
            return None
        finally:
            self.use_slope(slope)


def _row(m: GrowthMonomial) -> GrowthMonomial:
    """What counts as one level of a law. A series in 1/log(n) has no end, so each of its terms does."""
    return m if enclosure(m.logs) < 0 else m.level


def _apply(function: str, x: TailSum) -> TailSum:
    return TailEvaluator(x.ring, {"x": x})(call(function, name("x")))


def _extended(laws: OrbitLaws, tube: Tube, constant: str, value: arb) -> OrbitLaws:
    """With the law of one more variable."""
    field = ElementaryField(laws.dynamics, laws.constants() | {constant: value})
    arithmetic, x, center = laws.arithmetic(field, laws.order), tube.variable, tube.center
    ring, left_out, slope = arithmetic.ring, None, None
    for _ in range(_MOST_PASSES):
        step = TailStep(arithmetic, x, center, laws.tubes, laws.t)
        if slope:
            step.use_slope(slope)
        exact = center if not step.residual.terms else product_form(laws.dynamics, step.rule, x, laws.period, constant)
        if exact and (closed := _closed_form(laws, Tube(x, exact), constant, value)):
            return replace(laws, tubes=(*laws.tubes, closed))
        known = len({_row(m) for m in step.law.terms})
        levels = min(laws.order, 2 * known + 1)
        law, left_out = step.solved(step.residual, step.law, max(levels, known))
        # The slope that gave a law of full length will do to confirm it, and a new one costs as much as the residual.
        slope = step.slope if not slope and levels == laws.order and step.residual.terms else None
        h = None if constant in center.names else step.homogeneous()
        is_stable = h and all(m.key > h.key or m is ring.one for m in [*law.terms][:1])
        if h and is_stable and (left_out is None or h.key > left_out.key):
            law += TailSum.of(ring, field.value(name(constant)), h)
        center = tail_formula(law, laws.t)
        if all(left_out and m.key <= left_out.key for m in (law - step.law).terms):
            break
    else:
        # Around a law with few terms, each pass only pushes an error term further down. That term bounds the rest.
        left_out = (law - step.law).lead
        center = tail_formula(TailSum(ring, {m: c for m, c in law.terms.items() if m.key > left_out.key}), laws.t)
    if left_out is None:
        left_out = [ring.one, *law.terms][-1] / ring.n.raised(fmpq(laws.order))
    if left_out is h:
        left_out *= ring.log
    has_constant = constant in center.names
    tube = Tube(x, center, monomial_formula(left_out, laws.t), constant if has_constant else "")
    return replace(
        laws, tubes=(*laws.tubes, tube), values=(*laws.values, *([(constant, value)] if has_constant else []))
    )


def _closed_form(laws: OrbitLaws, tube: Tube, constant: str, value: arb) -> Tube | None:
    """The law with its constant fixed by the start, if that is the orbit exactly."""
    dynamics, roots = laws.dynamics, enclosed_roots(laws.dynamics)
    first = first_depth(dynamics)
    start = exact_state(dynamics, first + -first % laws.period)
    with suppress(Unproved):
        if constant in tube.center.names:
            field = ElementaryField(dynamics, roots | {constant: value})
            gap = field.value(tube.center.substituted(start) - start[tube.variable])
            exact = constant_formula(isolated(field, field.parts(gap)[0], constant))
            tube = replace(tube, center=tube.center.substituted({constant: exact}))
        arithmetic = laws.arithmetic(ElementaryField(dynamics, laws.constants()), 1)
        check_closed_form(arithmetic, tube, laws.tubes, roots, max(first, 0) + 16)
        return tube
    return None
