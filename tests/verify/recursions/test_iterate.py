import json
from fractions import Fraction
from pathlib import Path

import mpmath
import pytest

import verify

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.slow
@pytest.mark.parametrize(("file", "extra"), [("critical-relu.toml", "1 - c"), ("critical-erf.toml", "q_star - q")])
def test_the_jump_agrees_with_plain_iteration_to_every_digit(file, extra):
    jump, direct = (
        verify.iterate(EXAMPLES / file, depth=110_000, digits=50, print=extra, direct=d) for d in (False, True)
    )
    assert (jump.method, direct.method) == ("jump", "direct")
    assert jump.text == direct.text


def test_a_tiny_difference_keeps_its_digits(cli):
    ran = cli(
        "iterate", EXAMPLES / "critical-relu.toml", "--depth", "1e100", "--digits", 50, "--print", "1 - c", "--json"
    )
    with mpmath.workdps(70):
        assert json.loads(ran.stdout)["values"]["1 - c"] == mpmath.nstr(
            9 * mpmath.pi**2 / 2 / 10**200, 50, strip_zeros=False
        )


@pytest.mark.parametrize(
    ("formula", "options", "depth", "exact"),
    [
        ("x/(1 + x)", {"start": "1/3"}, 10**40, lambda n: 1 / (n + 3)),
        ("x/(1 + x)", {"start": "1e-7"}, 10**6, lambda n: 1 / (n + 10**7)),
        ("x/(3 + x)", {"start": 1}, 10**60, lambda n: 2 / (3 ** (n + 1) - 1)),
        ("-2*x + 3", {"start": 2}, 10**20 + 1, lambda n: 1 - 2**n),
        ("x*(n + 1)", {"start": 1}, 10**12, mpmath.factorial),
        ("x + 1/(n + 1)", {"start": 0}, 10**30, mpmath.harmonic),
        ("x + piecewise(1, n < 3000, 0)", {"start": 0}, 10**9, lambda n: 3000),
        ("x^2", {"start": "1.5"}, 70, lambda n: mpmath.mpf("1.5") ** 2**n),
        ("4*x*(1 - x)", {"start": "0.3"}, 400, lambda n: mpmath.sin(2**n * mpmath.asin(mpmath.sqrt("0.3"))) ** 2),
        ("-x^3", {"start": 1, "flow": True}, 10**50, lambda t: 1 / mpmath.sqrt(2 * t + 1)),
        ("-x", {"start": 1, "flow": True}, "2.5", lambda t: mpmath.exp(-t)),
    ],
)
def test_values_match_closed_forms(formula, options, depth, exact):
    value = verify.iterate(formula, depth=depth, digits=30, **options).text["x"]
    with mpmath.workdps(250):
        assert abs(mpmath.mpf(value) / exact(mpmath.mpf(depth)) - 1) < 6e-30


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["log(x)", "--depth", 10], 3, "leaves the domain"),
        (["4*x*(1 - x)/21", "--depth", "1.5"], 2, "whole number"),
        (["sin(x)", "--depth", "1e100", "--direct"], 2, "--direct goes to"),
        (["sin(x)", "--depth", "1e99999"], 2, "limit"),
        (["sin(x)", "--depth", 3, "--print", "y"], 2, "'y' is not declared"),
        (["x^2", "--depth", "1e9"], 3, "exponent"),
        (["x^x", "--depth", 100], 3, "no value that can be computed"),
        (["9*sin(x)", "--depth", "1e9"], 3, "chaotic"),
    ],
)
def test_what_cannot_be_computed_says_why(cli, arguments, code, message):
    ran = cli("iterate", *arguments, "--start", 5)
    assert (ran.exit_code, message in ran.stderr) == (code, True), ran.stderr


def test_a_lone_name_that_could_be_the_index_is_named_in_the_start():
    formula = "(1 + sqrt(1 + 4*t^2))/2"
    with pytest.raises(verify.InputError, match=r"--start t=1 .* --start x=1"):
        verify.iterate(formula, start=1, depth=100)
    assert verify.iterate(formula, start="t=1", depth=100, digits=4).text == {"t": "51.98"}
    assert verify.iterate(formula, start="x = 1", depth=100, digits=4).text == {"x": "99.50"}
    assert verify.iterate("n + k", start="n=0", depth=5, digits=2).text == {"n": "10"}
    assert verify.iterate("2*t", flow=True, start=1, depth=3, digits=3).text == {"x": "10.0"}


@pytest.mark.parametrize(("formula", "start", "remedy"), [("e/2", 1, "--start e=1"), ("2*k", "k0=1", "--start k=1")])
def test_a_start_that_the_formula_would_not_use(formula, start, remedy):
    with pytest.raises(verify.InputError, match=remedy):
        verify.iterate(formula, start=start, depth=3)


def test_an_mpmath_start_keeps_its_digits():
    third = verify.iterate("x/3", start=1, depth=1, digits=40)["x"]
    assert verify.iterate("2*x", start=third, depth=1).text["x"] == "0." + "6" * 29 + "7"


def test_a_name_in_another_letter_case_does_not_leave_the_index_in_its_place():
    with pytest.raises(verify.InputError, match="--parameter k=2"):
        verify.iterate("k*x", start=1, parameters={"K": 2}, depth=3)
    with pytest.raises(verify.InputError, match="--start n=1"):
        verify.iterate("n/2", start="N=1", depth=3)


# The solution is (3^(n + 1) + 5^(n + 1))/(3^n + 5^n), and every rounded orbit tends to 100.
MULLER = "x(n + 1) = 108 - (815 - 1500/x(n - 1))/x(n); x(0) = 4; x(1) = 4.25"


@pytest.mark.parametrize("depth", [80, 300, 3000])
def test_two_runs_that_fall_onto_a_false_limit_earn_no_digits(depth):
    exact = 5 - 2 / (1 + Fraction(5, 3) ** depth)
    assert abs(Fraction(verify.iterate(MULLER, depth=depth).text["x"]) - exact) < 1e-28


def test_an_unstable_solution_of_an_ode_is_followed():
    equations = "y' = (y - 1/(1 + t)) - (y - 1/(1 + t))^3 - 1/(1 + t)^2; y(0) = 1"  # y = 1/(1 + t)
    assert float(verify.iterate(equations, depth=124, digits=5).text["y"]) == 0.008


@pytest.mark.parametrize(
    ("statement", "equations"),
    [
        ("x(n) -> 1", "x(n + 1) = 2 - 1/x(n); x(0) = 0.99"),  # x(99) = 0
        ("x(n) ~ 1/n", "x(n + 1) = x(n)/(1 + x(n)); x(0) = -1/50"),  # x(49) = -1
        ("x(n) -> 0", "x(n + 1) = x(n)/(1 + x(n)); x(0) = -1/3000"),
        ("x(n) -> 0", "x(n + 1) = x(n)/(1 + x(n)); x(0) = -1/48"),  # on a checkpoint
        ("x(n) -> (1 + sqrt(5))/2", "x(n + 1) = 1 + 1/x(n); x(0) = -55/89"),  # x(10) = 0
    ],
)
def test_rounding_does_not_carry_an_orbit_across_a_pole(statement, equations):
    assert verify.claim(statement, of=equations)["claim"].verdict.value == "undecided"


def test_the_reason_names_the_depth_of_the_pole():
    reason = verify.claim("x(n) -> 1", of="x(n + 1) = 2 - 1/x(n); x(0) = 0.9995")["claim"].reason
    assert "`n` = 2000" in reason and "pole" in reason


def test_an_orbit_that_misses_a_pole_goes_on():
    run = verify.claim("x(n) -> 1", of="x(n + 1) = 2 - 1/x(n); x(0) = 0.93")
    assert run["claim"].verdict.value == "holds"


def test_a_step_that_rounds_to_zero_is_given_more_digits():
    """The orbit tends to 2*erfc(30)."""
    equations = "y(n+1) = y(n)/2 + 1 - erf(30*(1 - 2^(-n))); y(0) = 0"
    assert "5.129312408e-393" in str(verify.iterate(equations, depth=3000, digits=10, direct=True))


@pytest.mark.parametrize(
    ("equations", "depth", "value"),
    [
        ("x(n+1) = log(1 + x(n)/2); x(0) = 1", 1000, "6.313985385e-302"),
        ("x(n+1) = 1 - cos(x(n)); x(0) = 1", 10, "2.229252511e-329"),
        ("x(n+1) = 1 - erf(30*x(n)); x(0) = 0", 2, "2.564656204e-393"),
        ("x(n+1) = x(n) - x(n)/(n + 1); x(0) = 1/3", 10, "0"),
        ("x(n+1) = max(0, x(n) - 1/10); x(0) = 1", 20, "0"),
    ],
)
def test_a_value_is_zero_only_if_no_rounding_made_it_so(equations, depth, value):
    assert [*verify.iterate(equations, depth=depth, digits=10).text.values()] == [value]


def test_a_nilpotent_step_ends_at_zero():
    equations = "x(n+1) = x(n)/3 + y(n); y(n+1) = -x(n)/9 - y(n)/3; x(0) = 1; y(0) = 1"
    assert [*verify.iterate(equations, depth=1000).text.values()] == ["0", "0"]


@pytest.mark.parametrize(
    ("statement", "equations"),
    [
        ("y(n) -> 1", "x(n+1) = x(n)/10; y(n+1) = y(n) + n*x(n)^200; x(0) = 1; y(0) = 1"),
        ("y(n) -> 2", "x(n+1) = x(n)/10; y(n+1) = y(n) + x(n)^200; x(0) = 1; y(0) = 1"),
        ("y(n) -> 1", "x(n+1) = x(n) + 5; y(n+1) = y(n) + n*(1 - erf(x(n)^2)); x(0) = 0; y(0) = 1"),
    ],
)
def test_a_tiny_early_change_is_not_lost(statement, equations):
    """The limits are past those stated by 1e-200, 1e-200 and erfc(25)."""
    assert verify.claim(statement, of=equations)["claim"].verdict.value in ("refuted", "undecided")


@pytest.mark.parametrize(
    "equations",
    [
        "y' = t^100*exp(-100*t); y(0) = 1",
        "x' = 1; y' = t*(1 - erf(x)); x(0) = 10; y(0) = 1",
        "x(n+1) = x(n)/10; y(n+1) = y(n) + n*x(n)^200 + 2^(-n); x(0) = 1; y(0) = -1",
    ],
)
def test_a_term_that_is_faint_all_along_is_not_lost(equations):
    """The term is positive, and without it the limit would be 1."""
    statement = "y(t) -> 1" if "'" in equations else "y(n) -> 1"
    assert verify.claim(statement, of=equations, timeout=8)["claim"].verdict.value in ("refuted", "undecided")


@pytest.mark.parametrize("formula", ["log(tanh(x(n)))", "tanh(x(n))^n"])
def test_a_formula_that_hides_a_constant_inside_a_function_is_not_expanded(formula):
    with pytest.raises(Exception, match="detail at 174 digits"):
        verify.expand(f"x(n+1) = x(n)/2 + 100; x(0) = 0; z(n) = {formula}", order=1)


def test_the_jump_keeps_a_constant_that_a_formula_has_only_at_the_limit():
    """The value is erfc(30), to 47 digits."""
    equations = "x(n+1) = x(n) + (30 - x(n))/(n + 2); x(0) = 0"
    assert "2.564656204e-393" in str(verify.iterate(equations, depth="1e50", print=["1 - erf(x(n))"], digits=10))


@pytest.mark.slow
def test_a_depth_inside_a_long_transient_is_reached_step_by_step():
    """1/x + 1 grows by the factor 10000/9999 in each step."""
    values = verify.iterate("9999*x/(10000 + x)", start="1/4", depth=40_000, digits=20, timeout=30)
    exact = 1 / (5 * Fraction(10000, 9999) ** 40_000 - 1)
    assert abs(Fraction(values.text["x"]) / exact - 1) < 1e-19
