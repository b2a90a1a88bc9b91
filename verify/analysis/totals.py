"""The sums, products and integrals in the statements of a claim: a series for each, and its values at a far index.

A total's series is the law of its running total, composed with the series of its ends. Its value for the second witness
is that law at the ends as they were typed, so the composition is checked along with the statement.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import sympy as sp
from flint import arb

from derivations.asymptotics.comparison import View
from derivations.common.errors import InputError, Undecided
from derivations.errors import Abstain
from derivations.formulas.derived import from_sympy, name_of
from derivations.formulas.printing import typed_text
from derivations.formulas.symbolic import symbolic
from derivations.formulas.tree import Formula, call, name, number
from derivations.series.balls import Balls, significant_digits
from derivations.series.calculus import SlowScale
from derivations.series.composition import composed
from derivations.series.series import BeyondRemainder, Series
from derivations.totals.conditions import doubtful_part
from derivations.totals.laplace import values_at_the_peak
from derivations.totals.reduction import Reducer, TotalAt, past_the_last
from derivations.totals.running import TOTALS, RunningTotal, combined, outermost_totals
from derivations.totals.separation import has_moving_terms, separated, with_short_totals_written_out
from derivations.totals.uniform import N
from numerics.estimate import working_digits
from numerics.orbits.orbit import LeavesDomain
from numerics.tolerances import TRUSTED_DIGITS
from verify.analysis.closed_form import closed_form
from verify.analysis.context import Context
from verify.analysis.detail import detail_digits, summed_digits
from verify.analysis.far import Contradicted, DoubtfulPart, Evaluation, with_parts_replaced
from verify.analysis.running_totals import Unenclosed, confirmed_laws, enclosure, value_digits
from verify.analysis.uniform_totals import confirmed_approximation, integrand_digits
from verify.tolerances import VERDICT_DIGITS

# A total and its separated form are compared at these indices, which must be past every number in it.
_COMPARED_AT, _LARGEST_NUMBER, _COMPARED_DIGITS = (601, 1260), 100, 40


@dataclass(frozen=True)
class _Reduced:
    """In one view: a formula for each total, a law and an argument for each name in those, and their constants."""

    formulas: Mapping[Formula, Formula]
    laws: Mapping[Formula, tuple[Series, Formula]]
    constants: Mapping[Formula, arb]


@dataclass(frozen=True)
class Totals:
    """The totals in these formulas of a claim. With `is_compared`, a constant of theirs may cancel a stated one."""

    context: Context
    formulas: tuple[Formula, ...]
    is_compared: bool

    @cached_property
    def typed(self) -> list[Formula]:
        return outermost_totals(call("list", *self.formulas))

    @cached_property
    def plain(self) -> dict[Formula, Formula]:
        """For each, an equal formula in which as few totals as possible have the index in their terms."""
        return {total: self._plain(total) for total in self.typed}

    def _plain(self, total: Formula) -> Formula:
        formula = with_short_totals_written_out(self.context.written_in(total))
        recursion = self.context.case.required_recursion
        index, is_whole = recursion.index.name, not recursion.continuous
        if (part := doubtful_part(formula, index, is_whole)) is not None:
            raise Abstain(
                f"the part `{typed_text(part)[:80]}` cancels in `{typed_text(total)[:80]}`, "
                "and is not shown to have a real value on the whole range"
            )
        with self._naming(total):
            return _separated(formula, index, is_whole)

    @contextmanager
    def _naming(self, total: Formula) -> Iterator[None]:
        """Say which total an abstention is about. A part is quoted only as it was typed, and not in other variables."""
        text = f"`{typed_text(total)[:80]}`"
        try:
            yield
        except (Unenclosed, LeavesDomain):
            raise Abstain(f"{text} is not shown to have a finite real value") from None
        except (BeyondRemainder, SlowScale):
            raise
        except Undecided as error:
            cause = str(error)
            if isinstance(error, DoubtfulPart) and error.part not in self.context.written_in(total).nodes():
                cause = f"a part of it {error.fault}"
            raise Abstain(f"{text} has no law here: {cause}") from None

    @cached_property
    def _parts(self) -> list[Formula]:
        return outermost_totals(call("list", *self.plain.values()))

    def roundings(self) -> Iterator[sp.Expr]:
        """Yield the expressions that a residue class of the index must settle, for the ends of sums to be known."""
        yield from map(symbolic, self.plain.values())
        for total in (total for total in self._parts if total.head != "integral" and _is_running(total)):
            period = _running(total).period
            ends = (end for end in (total.parts[2], past_the_last(total)) if not end.has("oo"))
            yield from (symbolic(part) for end in ends for part in (call("floor", end), call("floor", end / period)))

    @cached_property
    def detail(self) -> int:
        """The digits of the finest detail in the terms, as `detail.detail_digits` counts them."""
        finest = [self._near_miss_digits() if self.is_compared else 0]
        recursion = self.context.case.required_recursion
        for total in self._parts:
            # Such an integral is multiplied by a power of the index, so it matters even beside O(1).
            if total.head != "integral" and has_moving_terms(total):
                finest.append(integrand_digits(total, recursion.index.name, not recursion.continuous))
            elif has_moving_terms(total):
                finest.append(self._peak_digits(total))
            body, variable, *ends = total.parts
            at_ends = [body.substituted({variable.label: end}) for end in ends if not end.names and not end.has("oo")]
            for formula in (body, *at_ends):
                with suppress(InputError):  # a singular end
                    finest.append(detail_digits(self.context, symbolic(formula)))
        return max(finest)

    def _peak_digits(self, integral: Formula) -> int:
        """Return the digits of detail where an integrand has its peak, as in sin(t)^n * erf(30*sin(t))."""
        try:
            values = values_at_the_peak(integral, self.context.case.required_recursion.index.name)
        except Abstain:  # the expansion itself says why there is none
            return 0
        return detail_digits(self.context, sp.S.One, *values)

    def _near_miss_digits(self) -> int:
        """Return the digits to which a sum of wide, smooth terms can pass for a closed form that it is not."""
        finest = [0]
        for total in self._parts:
            body, variable, first, last = total.parts
            is_tail = first.names and last.has("oo")
            # Only against a wave has the integral of a bump a near miss. Its sum has one that is as fine.
            if not (is_tail or has_moving_terms(total)) and (total.head != "integral" or body.has("sin", "cos")):
                running = RunningTotal("sum", body, variable) if total.head == "integral" else _running(total)
                finest.append(summed_digits(Context(running.case)))
        return max(finest)

    def expanded(self, view: View) -> View:
        """Return the view with a series for each total."""
        if not self.typed:
            return view
        reduced = self._reduced(view)
        values = {symbolic(own): Series.term(view.ring, value) for own, value in reduced.constants.items()}
        values |= {symbolic(own): composed(law, view(symbolic(end))) for own, (law, end) in reduced.laws.items()}
        named = replace(view, evaluate=view.evaluate.given(values))
        series = {view.prepared(symbolic(total)): named(symbolic(own)) for total, own in reduced.formulas.items()}
        for total, own in reduced.formulas.items():
            parts = [value for x, value in values.items() if x.name in own.names]
            self._require_sure_constant(series[view.prepared(symbolic(total))], parts)
        return replace(view, evaluate=view.evaluate.given(series))

    def _require_sure_constant(self, whole: Series, parts: Sequence[Series]) -> None:
        """Raises `BeyondRemainder` if the constants of the parts cancel in the whole, to too few digits to be sure."""
        one = whole.ring.one
        if (whole.remainder and whole.remainder >= one) or not whole[one].is_zero():
            return
        constants = (c for part in parts for monomial, c in part if monomial == one)
        if any(significant_digits(constant) < VERDICT_DIGITS + self.detail for constant in constants):
            raise BeyondRemainder("the constants of a sum cancel, to too few digits to tell that they are equal")

    def evaluation(self, view: View, evaluation: Evaluation) -> Evaluation:
        """Return the evaluation with values for the totals."""
        return _WithTotals(**_fields(evaluation), reduced=self._reduced(view)) if self.typed else evaluation

    def _reduced(self, view: View) -> _Reduced:
        if not isinstance(view.ring.domain, Balls):
            raise Abstain("a sum, a product or an integral has no exact expansion")
        reduce = Reducer(lambda formula: view(symbolic(formula)), closed_form)
        names: dict[Formula, Formula] = {}
        laws: dict[Formula, tuple[Series, Formula]] = {}
        for total, formula in self.plain.items():
            with self._naming(total):
                for part in outermost_totals(formula):
                    names[part] = self._approximated(part, view, laws) if has_moving_terms(part) else reduce(part)
                laws |= {own: (self._law(reading, view), reading.argument) for reading, own in reduce.readings.items()}
        return _Reduced(
            {total: with_parts_replaced(formula, names) for total, formula in self.plain.items()},
            laws,
            {own: enclosure(total, value_digits(self.detail)) for total, own in reduce.constants.items()},
        )

    def _approximated(self, total: Formula, view: View, laws: dict[Formula, tuple[Series, Formula]]) -> Formula:
        """Return a formula for a total with the index in its terms. The laws that it names are added to `laws`."""
        recursion, terms = self.context.case.required_recursion, []
        index, digits = name(recursion.index.name), value_digits(self.detail)
        for part in confirmed_approximation(total, index.label, not recursion.continuous, view.ring.order, digits):
            own = name(f"_uniform{len(laws)}")
            laws[own] = part.law, index
            terms.append(from_sympy(part.factor).substituted({name_of(N): index}) * own)
        return call("exp", combined("sum", *terms)) if total.head == "product" else combined("sum", *terms)

    def _law(self, reading: TotalAt, view: View) -> Series:
        """Return the law for the residue class in which the argument lies."""
        laws, ring = confirmed_laws(reading.total, view.ring.order, self.detail), view.ring
        for law in laws if reading.must_converge else ():
            change = law - 1 if reading.total.head == "product" else law
            if change.size and change.size >= law.ring.one:
                raise Abstain("it is not shown to converge")
        if len(laws) == 1:
            return laws[0]
        residue = view(symbolic(call("mod", reading.argument, len(laws))))
        if residue.remainder or residue.size not in (None, ring.one):
            raise Abstain("its terms alternate, and the parity of its end is not known")
        return laws[round(float(residue[ring.one]))]


def _separated(formula: Formula, index: str, is_whole: bool) -> Formula:
    """Return the formula with the index taken out of the terms of its totals, where that can be done."""
    replacements = {}
    for total in outermost_totals(formula):
        body, variable, *ends = total.parts
        if has_moving_terms(total):
            replacements[total] = _without_index_in_terms(total, index, is_whole)
        else:  # its own variable is the index of the totals inside it
            inner = _separated(body, variable.label, total.head != "integral")
            replacements[total] = total.with_parts((inner, variable, *ends))
    return with_parts_replaced(formula, replacements)


def _without_index_in_terms(total: Formula, index: str, is_whole: bool) -> Formula:
    """Return the separated form, once it is seen to have the same values, or the total itself if there is none."""
    if total.names != {index} or total.parts[0].has(*TOTALS):
        raise Abstain("its terms hold an unknown, a variable of the orbit, or the index and a further sum")
    if any(max(map(abs, node.label.as_integer_ratio())) > _LARGEST_NUMBER for node in total.nodes("number")):
        raise Abstain("it has the index in its terms, and numbers that are too long")
    if (formula := separated(total, index, is_whole)) is None:
        return total
    for n in _COMPARED_AT:
        before, after = (enclosure(own.substituted({index: number(n)}), _COMPARED_DIGITS) for own in (total, formula))
        if not before.overlaps(after) or not (before.contains(0) or (after / before).rad() < 10**-TRUSTED_DIGITS):
            raise Contradicted("taking the index out of its terms is not seen to keep its value")
    return formula


def _is_running(total: Formula) -> bool:
    """Whether only its ends move."""
    return bool(total.names) and not has_moving_terms(total)


def _running(total: Formula) -> RunningTotal:
    body, variable, first, _ = total.parts
    return RunningTotal(total.head, body, variable, None if first.names or first.has("oo") else first)


def _fields(evaluation: Evaluation) -> dict[str, Any]:
    return {field.name: getattr(evaluation, field.name) for field in fields(evaluation)}


@dataclass(frozen=True, kw_only=True)
class _WithTotals(Evaluation):
    reduced: _Reduced

    def lowered(self, formula: Formula) -> tuple[list[str], Formula]:
        arguments, body = super().lowered(with_parts_replaced(formula, self.reduced.formulas))
        return [*arguments, *(own.label for own in (*self.reduced.laws, *self.reduced.constants))], body

    def arguments(self, n: arb) -> list[arb]:
        known, values = super().arguments(n), []
        for law, end in self.reduced.laws.values():
            names, body = super().lowered(end)
            values.append(law.at(self.context.function(names, [body])(*known)[0]))
        return [*known, *values, *self.reduced.constants.values()]

    def precisions(self, formula: Formula) -> list[int]:
        """A law's coefficients have a fixed error, so more digits are no use."""
        return [working_digits()] if self.reduced.laws else super().precisions(formula)
