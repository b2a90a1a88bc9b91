"""A claim that leaves a letter or a start open gets a verdict only if that is the same in every reading."""

import re

import pytest
import sympy as sp

import verify
from derivations.claims.one_claim import read_options
from verify.quantities import quantity_scope
from verify.results import Finding, Strength, Verdict
from verify.running.cases import Question, Settings
from verify.running.claim import judge_claim


def judged(statement, of="", given=(), **options):
    return verify.claim(statement, of=of or (), given=given, jobs=1, digits=10, **options)["claim"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "of"),
    [
        ("sin(pi*k) = 0 for k >= 0", ""),
        ("d >= 1 for d > 0", ""),
        ("factorial(p) >= 1 for p >= 0", ""),
        ("factorial(m) >= 1 for m >= 0", ""),
        ("n^2 >= n for n in (0, 5)", ""),
        (r"$n^2 \ge n \quad \forall n \in [0, 1]$", ""),
        ("n >= 1 for n > 1/2", ""),
        ("sum(1, j, 1, x) = x for x >= 1", ""),
        ("f'(n) >= 2 for n > 0", "f(n) = n^2"),
        ("w(k) <= 1/2", "w(k) = 1/(1 + k^2)"),
        ("g <= 1/2", "w(k) = 1/(1 + k^2); g = w(k)"),
        ("sin(pi*k) -> 0 as k -> oo", ""),
        ("sin(pi*T) -> 0 as T -> oo", ""),
        ("f(k) -> 0", "f(k) = sin(pi*k)"),
        ("g(k) -> 0", "S(k) = sum(1, j, 1, k); g(k) = sin(pi*k)"),
        ("2^n > 1 for all n", ""),
        ("a(n) > 0", "a(n) = n"),
        ("$a_n > 0$", "$a_n = n$"),
        ("a(n) > a(n - 1)", "a(n) = (n - 1)^2"),
        ("d[n] > 0", "a[n] = (n - 1)^2; d[n] = a[n] - a[n - 1]"),
        (r"$S_n \ge 2$", r"$a_n = 1$; $S_n = \sum_{k=0}^n a_k$"),
        ("f(n) > 0 for n != 0", "f(n) = n + 5"),
    ],
)
def test_readings_that_differ_are_named_with_the_declarations_that_settle_them(statement, of):
    result = judged(statement, of)
    assert (result.verdict, result.printed.strength) == ("undecided", None)
    holding, failing = re.match("It holds for `(.+?)`, but fails for `(.+?)`", result.reason).groups()
    assert judged(statement, of, holding).verdict == "holds"
    assert judged(statement, of, failing).verdict == "refuted"


@pytest.mark.parametrize(
    ("statement", "of", "verdict", "reading"),
    [
        ("k^2 + 1 > k for k >= 0", "", "holds", "k whole or real"),
        ("k^2 > k for k >= 0", "", "refuted", "k whole or real"),
        ("f(k) > 0 for integer k >= 0", "f(k) = k^2", "refuted", "integer k"),
        ("n >= 1 for n > 0", "", "holds", "integer n"),
        ("a^2 >= a for a > 0", "", "refuted", "real a"),
        ("sigma_w^2 >= sigma_w for sigma_w > 0", "", "refuted", "real sigma_w"),
        ("t >= 1 for t > 0", "", "refuted", "real t"),
        ("sum(1, j, 1, T) = T for T >= 1", "", "holds", "integer T"),
        ("a*b <= 1/5 for a > 0, b > 0, a + b < 1", "", "refuted", "real a"),
        ("a(n) <= 1", "a(n) = 1/n", "holds", "integer n >= 1"),
        ("log(n) >= 0 for all n", "", "holds", "integer n >= 1"),
        ("a(n) > a(n - 1)", "a(n) = n^2", "holds", "integer n >= 2"),
        ("(1 + 1/k)^k -> e as k -> oo", "", "holds", "k whole or real"),
        ("sin(pi*k) -> 0 as k -> oo for integer k", "", "holds", "integer k -> oo"),
        (r"$a_k \to 0$", r"$a_k = \sin(\pi k)$", "holds", "integer k >= 1"),
        ("n^k = O(n) as n -> oo for k >= 0", "", "refuted", "k whole or real"),
        ("n^k = O(n^(k^2)) as n -> oo for k >= 0", "", "undecided", "k whole or real"),
        ("sin(pi*k) + x -> 0 as x -> 0 for k^2 > 200", "", "undecided", "k whole or real"),
        ("x(n) >= 0", "x(n + 1) = x(n) + k^2 - k; x(0) = 0; k >= 0", "undecided", "k whole or real"),
        ("x(n) >= 0", "x(n + 1) = x(n) + k^2 - k; x(0) = 0; real k >= 0", "refuted", "real k >= 0"),
    ],
)
def test_the_reading_is_shown(statement, of, verdict, reading):
    result = judged(statement, of)
    assert result.verdict == verdict
    assert reading in result.readings


def test_a_limit_inside_a_statement_is_open_too():
    assert judged("limit(sin(pi*T), T, oo) = 0").verdict == "undecided"
    assert judged("limit(sin(pi*x), x, oo) = 0").verdict == "refuted"


@pytest.mark.parametrize(("given", "verdict"), [((), "undecided"), ("real k", "refuted")])
def test_a_declaration_counts_beside_a_limit_in_a_parameter(given, verdict):
    of = "x(n + 1) = h*x(n) + sin(pi*k); x(0) = 1; k >= 1; h > 0"
    assert judged("x(3) -> 0", of, given, as_="h -> 0+").verdict == verdict


def test_a_sympy_symbol_may_be_declared_real():
    n = sp.Symbol("n", real=True)
    assert judged(sp.Eq(sp.sin(sp.pi * n), 0), given=n).verdict == "refuted"


def test_format_1_keeps_its_readings():
    claims = {
        "given": {"inequality": "n^2 >= n", "given": ["n >= 0"]},
        "limit": {"asymptotic": "sin(pi*k) -> 0", "as": "k -> oo"},
    }
    run = verify.check({"claim": claims}, jobs=1)
    assert (run["given"].verdict, run["limit"].verdict) == ("refuted", "holds")


def test_the_weaker_strength_is_reported(monkeypatch):
    findings = [
        Finding(Verdict.HOLDS, "", Strength.PROVED, certificate={}),
        Finding(Verdict.HOLDS, "", Strength.NUMERIC),
    ]
    monkeypatch.setattr(Question, "over_cases", lambda _: (findings.pop(0), []))
    (claim,) = read_options(["2^n > 0 for all n"], [], [], [], [], {}, quantity_scope()).claims
    finding = judge_claim(claim, Settings()).printed
    assert (finding.strength, finding.certificate) == (Strength.NUMERIC, None)


def test_the_reason_names_a_pole_that_is_left_out():
    assert "Poles are left out, such as `x = 0`" in judged("1/x > 0 for x >= 0").reason
    assert "Poles" not in judged("1/x > 0 for x >= 1").reason


def test_an_option_of_none_is_left_out():
    assert verify.claim("1 + 1 = 2", of=None, given=None, unknowns=None)["claim"].verdict == "holds"
