"""The names that a `network` table gives a claim file: its constants, and the dual activation T."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import sympy as sp

from derivations.activations import Activation
from derivations.errors import Abstain
from derivations.formulas.parser import Scope, symbol

CONSTANTS = {
    name: symbol(name)
    for name in (
        "sigma_w2", "sigma_b2", "q_star", "c_star", "chi_1", "chi_12", "chi_13", "chi_c", "chi_c2", "chi_c3",
    )
}  # fmt: skip
DUAL_NAMES = ("T", "Tdot", "Tddot", "Tdddot")


class Dual(sp.Function):
    """Dual(k, q_ab[, q_a, q_b]): the k-th derivative in q_ab of E[phi(u) phi(v)]. The variances default to q*."""

    is_real = True

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        if argindex != 2:
            return super().fdiff(argindex)
        return Dual(self.args[0] + 1, *self.args[1:])

    def _sympystr(self, printer: Any) -> str:
        return f"T{'d' * int(self.args[0])}{'ot' * bool(self.args[0])}({printer.stringify(self.args[1:], ', ')})"


def _dual_call(order: int) -> Callable[..., sp.Expr]:
    def call(covariance: sp.Expr, first: sp.Expr | None = None, second: sp.Expr | None = None) -> sp.Expr:
        variances = () if first is None else (first, first if second is None else second)
        return Dual(order, covariance, *variances)

    return call


def with_network_names(scope: Scope) -> Scope:
    return scope.with_names(CONSTANTS).with_functions({name: _dual_call(k) for k, name in enumerate(DUAL_NAMES)})


@dataclass(frozen=True)
class Network:
    activation: Activation
    sigma_w2: sp.Expr | str
    sigma_b2: sp.Expr

    def __str__(self) -> str:
        return f"{self.activation.name}, sigma_w2 = {self.sigma_w2}, sigma_b2 = {self.sigma_b2}"

    def with_closed_form(self, expr: sp.Expr, *, keep_generic: bool = False) -> sp.Expr:
        """T written out, where a closed form exists. `keep_generic` leaves a smooth T at variance q* as it is."""

        def written_out(order: sp.Integer, covariance: sp.Expr, *variances: sp.Expr) -> sp.Expr:
            is_generic = keep_generic and self.activation.smooth and not variances
            form = None if is_generic else _closed_form(self.activation, int(order), bool(variances))
            if form is None and variances:
                raise Abstain(f"{self.activation.name} has no closed form, so its T is known only at variance q*")
            if form is None:
                return Dual(order, covariance, *variances)
            return form.xreplace(
                dict(zip(_DUAL_ARGUMENTS, (*(variances or [CONSTANTS["q_star"]] * 2), covariance), strict=True))
            )

        return expr.replace(Dual, written_out)


_DUAL_ARGUMENTS = sp.Dummy(positive=True), sp.Dummy(positive=True), sp.Dummy(real=True)


@cache
def _closed_form(activation: Activation, order: int, has_two_variances: bool) -> sp.Expr | None:
    first, second, covariance = _DUAL_ARGUMENTS
    form = activation.dual(first, second if has_two_variances else first, covariance)
    return sp.simplify(form.diff(covariance, order)) if order and form is not None else form
