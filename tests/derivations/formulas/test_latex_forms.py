import pytest

import verify
from derivations.common.errors import InputError
from derivations.formulas.latex_reader import Vocabulary, translate

VOCABULARY = Vocabulary({"c", "k", "n", "r", "t", "x", "y", "omega"}, {"f"}, {"a"}, index="n", is_statement=True)


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"[c f(2x)]' + (t^2)^3", "diff(c*f(2*x), x) + (t^2)^3"),
        (r"(\sin t)''", "diff(sin(t), t, 2)"),
        (r"x^n \Big|_1^2 + c", "(at(x^n, x, 2) - at(x^n, x, 1)) + c"),
        (r"[e^{-ct}]_{t=0}^\infty", "(limit(exp(-c*t), t, oo) - at(exp(-c*t), t, 0))"),
        (r"\left.\frac{d}{dx} x^3\right|_{x=1}", "at(diff(x^3, x), x, 1)"),
        (r"\lim a_n + \lim_k 2^{-k}", "limit(a(n), n, oo) + limit(2^(-k), k, oo)"),
        (r"y = \underbrace{x + 1}_{> 0} - \overbrace{c x}^{A}", "y = x + 1 - c*x"),
        (r"f\underbrace{(x + 1)}_{A}", "f(x + 1)"),
        (r"\underbrace{c \cdots c}_{n - 1 \text{ times}}", "c^(n - 1)"),
        (r"\ln\underbrace{x \cdots x}_{n} + \ln\underbrace{x + \dots + x}_{n}", "ln(x^n) + ln(n*x)"),
        (r"\frac{d}{dx}[t^2]_{t=x}", "diff(at(t^2, t, x), x)"),
        (r"x \overset{(a)}{\le} y \quad \text{(by convexity)}", "x <= y"),
        (r"\therefore x = y \qquad (2.1)", "x = y"),
        (r"{\sin^2}x + {a}_n + \operatorname{ch} x", "sin(x)^2 + a(n) + cosh(x)"),
        (r"\cos\omega t + \sin x\,f'(x) + \sin x(1 + \cos x)", "cos(omega*t) + sin(x)*f'(x) + sin(x)*(1 + cos(x))"),
        (r"(x - 1)_+ + \mathbf{1}_{\{x > 0\}} + \|x\|_2^2", "max(x - 1, 0) + piecewise(1, x > 0, 0) + norm(x)^2"),
        (r"\begin{cases} 1 \quad x \in [0, 1) \\ 0 \quad \text{elsewhere} \end{cases}", "piecewise(1, 0 <= x < 1, 0)"),
        (r"y > 0, x \in (0; 1], t \in ]1, 2[", "y > 0, 0 < x <= 1, 1 < t < 2"),
        (r"k \equiv n \mod 3", "mod(k - n, 3) = 0"),
        (r"k \equiv n \ (\mathrm{mod}\ 3)", "mod(k - n, 3) = 0"),
        (r"\lim a_n = c \in \mathbb{R}", "limit(a(n), n, oo) = c"),
    ],
)
def test_a_form_with_one_reading(latex, text):
    assert translate(f"${latex}$", VOCABULARY) == text


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        ("(xy)'", "which variable"),
        ("(c)'", "which variable"),
        ("(x^2)' + (t^2)'", "which variable"),
        ("(x^2)'(0)", "at a point"),
        ("[x r^2]_0^1", "which variable"),
        (r"x + x^2 \big|_0^1", "how far the bar"),
        ("x f'(x)|_{x=0}", "how far the bar"),
        (r"\lim_{) x \to 0} x", "its variable"),
        (r"\frac{d}{dx}\left[x^2\right]_{x=1}", "before or after"),
        ("x + . 2", "the point"),
        (r"\lim f(x)", "its variable"),
        (r"y - \underbrace{x + 1}_{A}", "only label"),
        (r"x \overset{(d)}{=} y", "a note"),
        (r"k = n \mod 3", "congruence or a remainder"),
        (r"y > 0, k \in \{1, 3\}", "consecutive"),
        (r"\sum_{cyc} xy", "which letters"),
        (r"\cos x\,y", "how far cos"),
        (r"e^x \sim 1 + x + \dots + x^n + \dots", "how large the rest"),
    ],
)
def test_its_neighbour_with_two_is_refused(latex, cause):
    with pytest.raises(InputError, match=cause):
        translate(f"${latex}$", VOCABULARY)


def test_a_cyclic_sum():
    assert translate(r"$\sum_{cyc} a^2 b$", Vocabulary({"a", "b", "c"})) == "(a^2*b + b^2*c + c^2*a)"
    with pytest.raises(InputError, match="which letters"):
        translate(r"$\sum_{cyc} ab > 0$ for $d > 0$", Vocabulary({"a", "b", "c"}, is_statement=True))


@pytest.mark.parametrize(
    ("term", "others"), [(r"a \cos A", "A B C"), ("a h_a", "h_a"), ("a p", "p q r"), ("a w_1", "w_1 w_2 w_3")]
)
def test_a_letter_that_could_turn_with_the_cycle_is_refused(term, others):
    with pytest.raises(InputError, match="or turn with it"):
        translate(rf"$\sum_{{cyc}} {term}$", Vocabulary({*"abc", *others.split()}))


def test_other_letters_stay_fixed_in_a_cyclic_sum():
    assert translate(r"$\sum_{cyc} a^r$", Vocabulary({*"abcr"})) == "(a^r + b^r + c^r)"
    assert translate(r"$\sum_{cyc} a^p b^q c^r$", Vocabulary({*"abcpqr"})).endswith("c^p*a^q*b^r)")


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("$7!! + 8!! = 489$", "holds"),
        (r"$\sqrt[3]{-8} + \sqrt[5]{-1} = -3$", "holds"),
        (r"$\sin 30^\circ = \frac12$", "holds"),
        (r"$\left[\frac{x^3}{3}\right]_0^3 = 9$", "holds"),
        (r"$1 + \dots + 10 = 56$", "refuted"),
        (r"$\int_{\mathbb{R}} e^{-x^2} dx = \sqrt\pi$", "holds"),
        (r"$k^2 = k$ for $k \in \{0, 1\}$", "holds"),
        (r"$k^2 = k$ for $k \in \{0, 1, 2\}$", "refuted"),
    ],
)
def test_the_readings_are_judged(statement, verdict):
    assert verify.claim(statement).claims[0].verdict == verdict
