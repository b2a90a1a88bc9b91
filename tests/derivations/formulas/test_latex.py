import random
import re

import pytest

from derivations.formulas.latex import escape, to_latex, to_pieces
from derivations.formulas.parser import Scope, parse, read


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("p_ab - l = -3*l/4 + O(1)", r"p_{ab} - l = -\frac{3l}{4} + O(1)"),
        ("1 + x - x", "1 + x - x"),
        ("((a + b)) + (c*d)", r"a + b + c\,d"),
        ("a - (b - c)", "a - (b - c)"),
        ("(A*B)*C = A*(B*C)", r"A\,B\,C = A\,(B\,C)"),
        ("(-x)^2 - (-x^2)", "(-x)^{2} - (-x^{2})"),
        ("2*3^n", r"2 \cdot 3^{n}"),
        ("2*(1/3)", r"2 \cdot \frac{1}{3}"),
        ("x ~ q_star^2/chi_12", r"x \sim \frac{(q^{*})^{2}}{\chi_{12}}"),
        ("log(n)^2*x + x*log(n)", r"\log^{2}(n)\,x + x \log n"),
        ("sin(x)^(-1)", r"(\sin x)^{-1}"),
        ("y = Omega(1/n) + Theta(n) + o(1)", r"y = \Omega(1/n) + \Theta(n) + o(1)"),
        ("x -> 0+", r"x \to 0^{+}"),
        ("x -> -oo", r"x \to -\infty"),
        ("0 < a <= b if a != 1 and b >= 2", r"0 < a \le b \quad\text{if}\; a \ne 1 \;\text{and}\; b \ge 2"),
        ("sigma_w2*Tdot(q) + C_q_ab", r"\sigma_{w}^{2}\,\dot{T}(q) + C_{q_{ab}}"),
        ("lambda_max/lambda", r"\frac{\lambda_{\mathrm{max}}}{\lambda}"),
        ("sum(k + 1, k, 1, n)*x", r"\left(\sum_{k=1}^{n} (k + 1)\right)\,x"),
        ("integral(f(z), z, 0, oo)", r"\int_{0}^{\infty} f(z)\,dz"),
        ("diff(x, t, 2)", r"\frac{d^{2}x}{dt^{2}}"),
        ("at(diff(f(s), s), s, x + pi)", r"f^{\prime}(x + \pi)"),
        ("inverse(transpose(A))", r"(A^{\top})^{-1}"),
        ("matrix([[a, b], [c, d]])", r"\begin{pmatrix} a & b \\ c & d \end{pmatrix}"),
        ("χ₁² − 2.5e-07", r"\chi_{1}^{2} - 2.5 \times 10^{-7}"),
        ("3.14159265358979323", r"3.14159\,26535\,89793\,23"),
    ],
)
def test_formulas_keep_their_order_and_form(text, latex):
    assert to_latex(text) == latex


def _random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice("abc23")
    left, right = (f"({_random_formula(rng, depth - 1)})" for _ in "lr")
    return rng.choice(
        [f"{left}+{right}", f"{left}-{right}", f"{left}*{right}", f"{left}/{right}", f"-{left}", f"{left}^2"]
    )


def _as_a_reader_would(latex):
    """Back to the claim language. After a slash, a reader takes a whole product for the denominator."""
    text = (
        re.sub(r"\\(left|right|bigg?[lr])", "", latex)
        .replace(r" \cdot ", "*")
        .replace(r"\,", "*")
        .replace("^{2}", "^2")
    )
    while "{" in text:
        text = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", text)
    assert not re.search(r"/\w\*", text)
    return re.sub(r"(\d)([a-c(])", r"\1*\2", text)


@pytest.mark.parametrize("inline", [False, True])
def test_dropping_brackets_never_changes_the_value(inline):
    rng = random.Random(1)
    scope = Scope({"a": read("101/7"), "b": read("-13/17"), "c": read("19/23")})
    compared = 0
    for formula in (_random_formula(rng, 5) for _ in range(300)):
        try:
            value = parse(formula, scope)
        except ValueError:
            continue
        assert parse(_as_a_reader_would(to_latex(formula, inline=inline)), scope) == value, formula
        compared += 1
    assert compared > 250


def test_notation_is_used_and_follows_the_index():
    notation = {"p": "p_{ab}^{(l)}", "x": "x_n", "T": r"\mathcal T", "gap": "1 - c"}
    assert (
        to_latex("next(p) = T(p)^2 + p^2", notation)
        == r"p_{ab}^{(l+1)} = \mathcal{T}(p_{ab}^{(l)})^{2} + (p_{ab}^{(l)})^{2}"
    )
    assert to_latex("next(x) = 2*gap", notation) == "x_{n+1} = 2(1-c)"
    assert to_latex("at(x, n, 0) = at(x, m, 0)", notation) == "x_{0} = [x_{n}]_{m=0}"
    assert to_latex("chi^l", {"chi": r"\chi_{c^*}"}) == r"\chi_{c^{*}}^{l}"
    assert to_latex("c^2 + k^2", {"c": r"\cos b", "k": r"\kappa(K)"}) == r"(\cos b)^{2} + \kappa (K)^{2}"
    assert to_latex("next(y_n)", notation) == r"\mathrm{next}(y_{n})"


@pytest.mark.parametrize(
    "notation",
    [
        r"\input{secret}",
        r"^^5cinput",
        "x}",
        "{x",
        "a$b",
        "a%",
        "a#",
        "a&b",
        r"a\\b",
        "x^a^b",
        r"\hat",
        r"\text{<b>}",
        "",
        "χ" * 999,
    ],
)
def test_notation_that_is_more_than_notation_is_passed_over(notation):
    assert to_latex("x + 1", {"x": notation}) == "x + 1"


@pytest.mark.parametrize(
    "text", [r"\input{x} % y", "", "a = ", "f(x=1)", "a.b", "(" * 500 + "x" + ")" * 500, "-" * 3000 + "x", "1j"]
)
def test_what_is_no_formula_is_set_as_text(text):
    assert to_pieces(text) is None
    assert to_latex(text) == rf"\text{{{escape(text)}}}"


def test_a_long_formula_comes_in_pieces_that_are_complete():
    terms = " + ".join(f"x^{k}/{k}" for k in range(1, 60))
    pieces = to_pieces(f"y = sqrt({terms})/({terms})")
    assert len(pieces) > 100
    assert all(
        p.latex.count("{") == p.latex.count("}") and p.latex.count(r"\left") == p.latex.count(r"\right") for p in pieces
    )


def test_text_is_escaped():
    assert escape("é -- 中\n#") == r"\'{e} -{}- {[}U+4E2D{]}\penalty5000{} \#"
