"""The names that a `network` table gives a claim file: its constants, and the dual activation T."""

from collections.abc import Callable
from dataclasses import dataclass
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
            a, b, x = sp.Dummy(positive=True), sp.Dummy(positive=True), sp.Dummy(real=True)
            form = self.activation.dual(a, b if variances else a, x)
            if form is None and variances:
                raise Abstain(f"{self.activation.name} has no closed form, so its T is known only at variance q*")
            if form is None or (keep_generic and self.activation.smooth and not variances):
                return Dual(order, covariance, *variances)
            first, second = variances or (CONSTANTS["q_star"],) * 2
            derivative = form.diff(x, order)
            return (sp.simplify(derivative) if order else form).xreplace({a: first, b: second, x: covariance})

        return expr.replace(Dual, written_out)
