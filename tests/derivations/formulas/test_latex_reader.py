import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.claims.one_claim import read_options
from derivations.common.errors import InputError
from derivations.formulas.latex_reader import Vocabulary, translate
from derivations.formulas.parser import Scope, read

NAMES = {"a", "b", "n", "l", "y", "theta", "epsilon", "chi_1", "q_star", "sigma_w2", "gap"}
VOCABULARY = Vocabulary(NAMES, {"f"}, {"x", "K", "q_ab"}, index="n", has_euler_gamma=True)


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac12 a b", "1/2*a*b"),
        (r"\sin(2n)x_n + \cos(2\theta)y + \ln y\,e^a", "sin(2*n)*x(n) + cos(2*theta)*y + ln(y)*exp(a)"),
        (r"\cos\frac\pi7\cos\frac{2\pi}7 + \cos n\pi\,e^{-n}", "cos(pi/7)*cos(2*pi/7) + cos(n*pi)*exp(-n)"),
        (r"\ln 2\,\sin y + \sin y\ln y + \sin y e^{-a}", "ln(2)*sin(y) + sin(y)*ln(y) + sin(y)*exp(-a)"),
        (r"\log\log n/\log n + \ln\sin y\ln\cos y", "log(log(n))/log(n) + ln(sin(y))*ln(cos(y))"),
        (r"\log n\sum_{k=1}^n k + \ln\Gamma(n)\ln n", "log(n)*sum(k, k, 1, n) + loggamma(n)*ln(n)"),
        (r"\ln 2/\ln y + \log\pi/\log 2 + \sin 1/\cos 1", "ln(2)/ln(y) + log(pi)/log(2) + sin(1)/cos(1)"),
        (r"\sin 2\pi x_n + \sin n x_n + \cos\pi f(y)", "sin(2*pi*x(n)) + sin(n*x(n)) + cos(pi*f(y))"),
        (r"\sin n\pi y^2 + \ln 2n! + \zeta(3)\ln 2", "sin(n*pi*y^2) + ln(2*factorial(n)) + zeta(3)*ln(2)"),
        (r"\begin{align} y &= a = \\ &= b \end{align}", "y = a = b"),
        (r"\frac{\hbar^2}{2a}", "hbar^2/(2*a)"),
        ("𝑎 + 𝜃", "a + theta"),
        (r"1/9 \cdot 10^n", "1/9*10^n"),
        (r"1/(.5\times10^3) + \frac12\times10^3", "1/(0.5e3) + 1/2*10^3"),
        (r"\sum_{j=1}^3 \sum_{0<k<j} k", "sum(sum(k, k, 0 + 1, j - 1), j, 1, 3)"),
        (r"\int_0^3 \sum_{0<k<s} k \,ds", "integral(sum(k, k, 0 + 1, ceil(s) - 1), s, 0, 3)"),
        (r"\lim_{s \to 3} \sum_{0<k<s} k", "limit(sum(k, k, 0 + 1, ceil(s) - 1), s, 3)"),
        (r"[\sum_{0<k<s} k]_{s=5/2}", "at(sum(k, k, 0 + 1, ceil(s) - 1), s, 5/2)"),
        (r"\tanh(x_n + b)a + \sin a \cdot x_n + \log{n}/n", "tanh(x(n) + b)*a + sin(a)*x(n) + log(n)/n"),
        (r"{\frac12} a + n^3/2 + \sin{n}\cos{n} + \sin y \cdot a", "1/2*a + n^3/2 + sin(n)*cos(n) + sin(y)*a"),
        (r"\dfrac{a+b}{2n}\left(1 - \tfrac1n\right)^{n}", "(a + b)/(2*n)*(1 - 1/n)^n"),
        (r"x_{n+1} = x_n(1-x_n) + a(n+1)", "x(n + 1) = x(n)*(1 - x(n)) + a*(n + 1)"),
        (r"K^{(n-1)} + (K^{(n)})^2 + q_{ab}^{(n)} + x_n^2 + x_0", "K(n - 1) + K(n)^2 + q_ab(n) + x(n)^2 + x(0)"),
        (r"\sigma_w^2 \chi_1 q^* \ell \varepsilon \,\mathrm{gap}", "sigma_w2*chi_1*q_star*l*epsilon*gap"),
        (r"\sin 2\theta \cos^2\theta + \sin y^2", "sin(2*theta)*cos(theta)^2 + sin(y^2)"),
        (r"\mathcal{O}\!\left(\log n/n\right) + o(\log\log n)", "O(log(n)/n) + o(log(log(n)))"),
        (r"e^{-y^2/2} + \exp\{-y\} + \log_2 n + \sqrt[3]{y}", "exp(-y^2/2) + exp(-y) + log2(n) + cbrt(y)"),
        (r"\bigl||a| - 1\bigr| + \lfloor n/2 \rfloor! + {n \choose 2}",
         "abs(abs(a) - 1) + factorial(floor(n/2)) + binomial(n, 2)"),
        (r"\sum_{k=1}^n \frac{1}{k} - \ln n \to \gamma", "sum(1/k, k, 1, n) - ln(n) -> euler_gamma"),
        (r"\int_0^\infty \frac{dt}{1+t^2} + \lim_{s \to 0^+} s^s",
         "integral(1/(1 + t^2), t, 0, oo) + limit(s^s, s, 0, 1)"),
        (r"2.5 \times 10^{-7} + 1\,000 + f'(y) + J_0(y) + \Phi(y)",
         "2.5e-7 + 1000 + f'(y) + besselj(0, y) + normcdf(y)"),
        (r"x_n \sim a \quad (n \to \infty).", "x(n) ~ a as n -> oo"),
        (r"\begin{align*} y &\le a \\ &\quad + b \label{eq:1} \end{align*}", "y <= a + b"),
        (r"\begin{array}{r} { y \le a } \end{array}", "y <= a"),
        (r"\left\{ \begin{array}{ll} y & y > 0 \\ 0 & \text{otherwise} \end{array} \right.", "piecewise(y, y > 0, 0)"),
        (r"\begin{cases} 1, & n \text{ even} \\ 0 & \text{otherwise.} \end{cases}", "piecewise(1, mod(n, 2) = 0, 0)"),
    ],
)  # fmt: skip
def test_latex_means_what_it_does_on_paper(latex, text):
    assert translate(f"${latex}$", VOCABULARY) == text


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"$y^2 > 1 \implies y > 1$", "y > 1 if y^2 > 1"),
        (r"$a < b \quad\Rightarrow\quad e^a < e^b$", "exp(a) < exp(b) if a < b"),
        (r"$a < b, b < y \implies a < y$", "a < y if a < b and b < y"),
        (r"$y > 1 \implies y > 0$", "y > 0 if y > 1"),
        (r"$\implies y = a$", "y = a"),
        (r"As $y \to 0$, $\sin y \sim y$", "sin(y) ~ y as y -> 0"),
    ],
)
def test_what_opens_a_statement_is_put_after_it(latex, text):
    assert translate(latex, Vocabulary(NAMES, is_statement=True)) == text


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        ("1/2n", "after a slash"),
        ("O(n^alogn)", "start with a function"),
        ("x_n^{(2n)}", "second index or a derivative"),
        (r"f(y) \\, a", "doubled"),
        (r"\sin y/2", "how far sin"),
        (r"\cos\theta y", "how far cos"),
        (r"\log n (1 + y)", "how far log"),
        (r"\log(1 + y)^n", "inside log"),
        (r"\sin^{-1} y", "inverse"),
        ("y^23", "one digit"),
        ("y^-1", "one character"),
        ("y^(n+1)", "one character"),
        (r"\sqrt(y)", "one character"),
        (r"2\frac{1}{2}", "mixed number"),
        ("1e-3", "power of ten"),
        ("{a+b}^2", "braces"),
        (r"{\frac12 + a} b", "braces"),
        (r"a/{\frac12 b}", "braces"),
        ("2{3}", "two numbers"),
        ("2{}3", "digits join"),
        ("n^1/2", "whole fraction"),
        (r"\frac{y^n}n!", "what the factorial"),
        ("0.1(6)", "could repeat"),
        (r"\cos{n}\pi", "how far cos"),
        (r"\sin{a}y", "how far sin"),
        (r"\cos{\frac{\pi}{a}}n", "how far cos"),
        (r"\ln{a}y", "how far ln"),
        (r"\exp{2}y", "how far exp"),
        (r"\cos(a+b)\theta", "how far cos"),
        (r"\sin(2n)\pi", "how far sin"),
        (r"\sin(1 - y)\theta", "how far sin"),
        (r"\cos(n + 1)\arccos y", "how far cos"),
        (r"\sin{\pi}/n", "how far sin"),
        (r"\ln y/\sin y", "how far ln"),
        (r"\ln\Gamma(y)\sin\pi y", "how far log"),
        (r"\cos y\ln n", "how far cos"),
        (r"\cos n\arccos y", "how far cos"),
        (r"\cos{n}\arccos y", "how far cos"),
        (r"\sin\pi e^y", "how far sin"),
        (r"\exp\frac12\ln y", "how far exp"),
        (r"\exp y\ln 2", "how far exp"),
        (r"\log\frac1n\sum_{k=1}^n e^k", "how far log"),
        (r"\log 2\cosh y", "how far log"),
        (r"\ln\sin y/\cos y", "how far ln"),
        (r"\ln\Gamma(y + 1)/\Gamma(y)", "how far log"),
        (r"\ln{2}\pi", "how far ln"),
        (r"\ln 1/\sin y", "how far ln"),
        (r"\log_2 1/\log n", "how far log"),
        (r"\sin\pi/\log n", "how far sin"),
        (r"\arctan 1/\tan y", "how far arctan"),
        (r"\exp 1/\log n", "how far exp"),
        (r"\log 2e^y", "how far log"),
        (r"\frac78\ln2\zeta(3)", "how far ln"),
        (r"\ln 2H_n", "how far ln"),
        (r"\cos\pi\Gamma(y)", "how far cos"),
        (r"\sin n J_0'(y)", "how far sin"),
        (r"\cos n\pi y^n", "how far cos"),
        (r"\cos\pi n x_n", "how far cos"),
        (r"2\times10^1!", "what the factorial stands on"),
        (r"\sin 2\pi \cdot y", "how far sin"),
        (r"\sum_{k=1}^2n k", "upper end"),
        (r"\int_0^2\pi \sin t\,dt", "upper end"),
        ("[n/2]", "integer part"),
        ("a(n)", "no function or sequence"),
        (r"\operatorname{gap}\left(\frac12\right)", "no known function"),
        ("a^{(n)}", "no sequence"),
        (r"\operatorname{cn}^{2} y", "the word 'cn'"),
        ("x^n(0)", "term or a power"),
        ("x^n", "term or a power"),
        (r"\sum_{k=1}^n c_k", "no sequence"),
        (r"\sum_{k=1}^n k + k^2", "how far k runs"),
        (r"\prod_{k=1}^n k \cdot a", "how far the product"),
        (r"\epsilon + \varepsilon", "both"),
        (r"a ~ b", r"\\sim"),
        (r"a \ge b \; y > 0", "start of a condition"),
        (r"a \pm b", "two values"),
        (r"1 + n + \cdots", "how large"),
        ("0,5", "point"),
        ("50%", "comment"),
        ("\frac{1}{2}", "single quotes"),
        ("a \neq 1", "single quotes"),
        (r"\input{secret}", "not known"),
        ("{" * 500 + "a" + "}" * 500, "limit"),
        ("(" * 900 + "a" + ")" * 900, "limit"),
        ("a+" * 9000 + "a", "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_what_has_two_readings_is_refused_with_its_cause(latex, cause):
    with pytest.raises(InputError, match=cause):
        translate(f"${latex}$", VOCABULARY)


@pytest.mark.parametrize("dots", ["...", "..", "....", ". . .", r"\ldots", r"\dots."])
def test_points_after_a_decimal_are_no_full_stop(dots):
    assert translate(rf"$x_n \to 0.739{dots}$", VOCABULARY) == "x(n) -> 0.739..."
    with pytest.raises(InputError, match="how large the rest is"):
        translate(rf"$e^y = 1 + y{dots}$", VOCABULARY)


WITH_D = Vocabulary({"d", "k", "t"}, sequences={"x"}, index="t", continuous=True)


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{d - 1}{dk}", "(d - 1)/(d*k)"),
        (r"\frac{d^2 + 1}{dk}", "(d^2 + 1)/(d*k)"),
        (r"\frac{d}{dk + 1}", "d/(d*k + 1)"),
        (r"\frac{d \cdot t}{dk}", "d*t/(d*k)"),
        (r"\frac{dx}{dt}", "diff(x, t)"),
        (r"\frac{d}{dk} k^d", "diff(k^d, k)"),
        (r"\frac{\mathrm{d}|k - 1|}{\mathrm{d}k}", "diff(abs(k - 1), k)"),
    ],
)
def test_a_declared_d_is_told_from_a_differential(latex, text):
    assert translate(f"${latex}$", WITH_D) == text


@pytest.mark.parametrize("latex", [r"\frac{dt}{dk}", "dt/dk", r"\frac{d(d + 1)}{dk}", r"\frac{dx + 1}{dt}"])
def test_a_derivative_that_could_be_a_fraction_is_refused(latex):
    with pytest.raises(InputError, match="derivative"):
        translate(f"${latex}$", WITH_D)


def test_the_limits_of_a_plain_formula_hold_for_latex():
    with pytest.raises(InputError, match="limit"):
        read("$9^{9^{9^9}}$", Scope())


_DEBRIS = r"""
x y n t d e f O 0 1 2 . , ; + - * / ^ _ ' ! | & = < > ~ ( ) [ ] { } $ \\ \, \quad \frac \sqrt \sin \log \sum \int
\lim \left \right \dot \text \mathrm \to \sim \approx \in \infty \begin{cases} \end{cases} \lfloor \over ... x_n
\underbrace \cdots \cdot |_ ]_ !! \mod \overset \partial \mathbb{1}
x(n) x' if for as sum( __import__( exit( ≈ ₙ ²
"""
DEBRIS = _DEBRIS.split()
SEEDS = [
    (r"$x_n = \sqrt{3/n}\left(1 + O(\log n/n)\right) \quad (n \to \infty)$", r"$x_{n+1} = \sin x_n,\ x_0 = 1$"),
    (r"$\int_0^t x(s)\,ds \le \frac{d}{dt} x$", r"$\ddot x + \frac{dx}{dt} = 0$; $x(0) = 1$; $\dot x(0) = 0$"),
    ("x(n) ≈ 0.5 if n > 2", "(n+1)x(n+1)^2 = sum(x(k), k, 0, n) + f(n) for n >= 0; f(u) = 2u; 0 < x(0) < 1; x(n) > 0"),
    (r"$\lim_{y \to 0^+} \begin{cases} y & y > 0 \\ 1 & \text{else} \end{cases} = \sum_{k \ge 1} 2^{-k}$", ""),
    ("x[n]/x[n-1] -> 2, n -> oo", "x[n+2] = x[n+1] - x[n+2]^3 + y_n; y_n = x_n/n!; x[0] = x[1] = 1"),
]


def damaged(text, draw):
    for _ in range(draw.randint(0, 2)):
        start = draw.randint(0, len(text))
        text = (
            text[:start]
            + draw.choice(["", f"{draw.choice(DEBRIS)} ", draw.choice(DEBRIS)])
            + text[start + draw.randint(0, 3) :]
        )
    return text


@settings(max_examples=10 * int(os.environ.get("DEEPLIMIT_EXAMPLES", "30")))
@given(st.sampled_from(SEEDS), st.randoms(use_true_random=False))
def test_damaged_input_is_read_or_refused_and_never_crashes(seed, draw):
    statement, equations = (damaged(text, draw) for text in seed)
    try:
        file = read_options([statement], [equations] if equations else [], [], [], [], {}, Scope())
    except InputError as refusal:
        assert str(refusal)
    else:
        assert file.claims[0].statements
