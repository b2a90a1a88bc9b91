import pytest

import verify
from derivations.common.errors import InputError
from derivations.formulas.latex_reader import Vocabulary, translate

VOCABULARY = Vocabulary({"n", "x", "b"}, {"f"}, {"a"}, index="n")


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"1 + 2 + \cdots + n + (n + 1)", "sum(k, k, 1, n + 1)"),
        (r"1 + \frac12 + \cdots + \frac1n - \ln n", "sum(1/k, k, 1, n) - ln(n)"),
        (r"1 - \frac12 + \frac13 - \cdots + \frac{(-1)^{n+1}}{n}", "sum((-1)^(k + 1)/k, k, 1, n)"),
        (r"1 + x + \cdots + x^n", "sum(x^k, k, 0, n)"),
        (r"1 + 2 + 4 + \cdots + 2^n", "sum(2^k, k, 0, n)"),
        (r"1\cdot2 + 2\cdot3 + ... + n(n+1)", "sum(k*(k + 1), k, 1, n)"),
        (r"1 + 3 + 7 + \cdots + (n^2 - n + 1)", "sum(k^2 - k + 1, k, 1, n)"),
        (r"1 + 9 + \cdots + (2n - 1)^2", "sum((2*k - 1)^2, k, 1, n)"),
        (r"\int_0^1 k^1 dk + \cdots + \int_0^1 k^n dk", "sum(integral(k^j, k, 0, 1), j, 1, n)"),
        (r"a_2 + \dots + a_n + 1", "sum(a(k), k, 2, n) + 1"),
        (r"f(1) + f(2) + \ldots + f(n-1)", "sum(f(k - 1), k, 2, n)"),
    ],
)
def test_the_term_after_the_dots_is_the_general_one(latex, text):
    assert translate(f"${latex}$", VOCABULARY) == text


@pytest.mark.parametrize(
    "latex",
    [
        r"1 + 2 + \cdots + 2^n",
        r"1 + 2 + \cdots + n!",
        r"0 + 1 + \cdots + n^2",
        r"1 + \cdots + n^2",
        r"0 + 1 + \cdots + (n - 1)^2",
        r"1 + 3 + \cdots + (n^2 - n + 1)",
        r"1 + x + \cdots + x^{n(n-1)/2}",
        r"1 + 2 - \cdots + n",
        r"1 + 2 + \cdots + n - 1",
        r"1 + 2 + \cdots + n + b",
        r"a_2 + \cdots + a_{2n}",
        r"1 + \cdots + (2n + 1)",
        r"1 + \cdots + 99",
        r"1 + 2 + \cdots + 64",
        r"1 + 4 + \cdots + 100",
        r"1 + 3 + \cdots + n",
        r"1 - 2 + \cdots - 98",
        r"1 - 2 + 3 - \cdots + 2n",
        r"1 - 2 + 3 - \cdots - n",
        r"1 + x^2 + \cdots + x^n",
        r"a_1 + a_3 + \cdots + a_n",
        r"b + 1 + \cdots + n",
        r"n + \cdots + n^b",
        r"2 + \cdots + 2^n",
        r"-b + a_1 - \cdots + a_n",
        r"-a_1 + \cdots - a_n",
        r"x + x^2 + \cdots + x^{2^n}",
        r"1 + \frac12 + \cdots + \frac1{2^n}",
        r"1 + x + \cdots + x^n - \cdots",
        r"1 + x + \cdots + O(x^n)",
        r"1 + 2 + \cdots + 9^{9^{9^n}}",
    ],
)
def test_dots_with_no_one_rule_are_refused(latex):
    with pytest.raises(InputError, match="which terms the dots"):
        translate(f"${latex}$", VOCABULARY)


@pytest.mark.parametrize(("right", "verdict"), [("n^2", "holds"), ("n^2 + 1", "refuted")])
def test_a_claim_about_a_sum_with_dots(right, verdict):
    assert verify.claim(rf"$1 + 3 + \dots + (2n - 1) = {right}$ for $n \ge 1$").claims[0].verdict == verdict


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"a_1 + \dots + a_{n-1}", "sum(a(k), k, 1, n - 1)"),
        (r"a_1 + a_2 + \dots + a_{2n}", "sum(a(k), k, 1, 2*n)"),
        (r"\frac1{n+1} + \dots + \frac1{2n}", "sum(1/(n + k), k, 1, n)"),
        (r"\frac12 + \frac14 + \dots + \frac1{2^n}", "sum(1/2^k, k, 1, n)"),
        (r"1 + \dots + 100", "sum(k, k, 1, 100)"),
        (r"3 + 5 + \dots + 19 + 21", "sum(2*k + 3, k, 0, 9)"),
        (r"2\cdot3 + 3\cdot4 + \dots + 9\cdot10", "sum(k*(k + 1), k, 2, 9)"),
        (r"a_1 f(n) + \dots + a_n f(1)", "sum(a(k)*f(n + 1 - k), k, 1, n)"),
        (r"1 + x + \dots + x^n + \dots", "sum(x^k, k, 0, oo)"),
        (r"1 \cdot 2 \cdots n", "product(k, k, 1, n)"),
        (r"2 \times 4 \times \dots \times 2n", "product(2*k, k, 1, n)"),
        (r"n(n-1) \cdots 2 \cdot 1", "product(n - k, k, 0, n - 1)"),
        (r"x(x+1) \cdots (x+n)", "product(x + k, k, 0, n)"),
        (r"a_1 \cdots a_n", "product(a(k), k, 1, n)"),
        (r"b(x - a_1) \dots (x - a_n)", "b*product(x - a(k), k, 1, n)"),
        (r"x + \dots + x^n", "sum(x^k, k, 1, n)"),
        (r"a_0 + a_1x + \dots + a_nx^n", "sum(a(k)*x^k, k, 0, n)"),
        (r"a_nx^n + \dots + a_1x + a_0", "sum(a(k)*x^k, k, 0, n)"),
        (r"b + a_1 + \dots + a_n", "b + sum(a(k), k, 1, n)"),
        (r"\frac12 + \cos x + \dots + \cos nx", "1/2 + sum(cos(k*x), k, 1, n)"),
        (r"1 - \frac12 + \frac13 - \dots - \frac1{2n}", "sum((-1)^(k + 1)*(1/k), k, 1, 2*n)"),
        (r"-1 + 2 - 3 + \dots + 2n", "sum((-1)^k*(k), k, 1, 2*n)"),
    ],
)
def test_progressions_and_products(latex, text):
    assert translate(f"${latex}$", VOCABULARY) == text


@pytest.mark.parametrize(
    "latex",
    [r"1 \dots n", r"1 \cdot 2 \cdots n/2", r"2 \cdot 4 \cdots 2n - 2", r"n(n-2) \cdots 2", r"a_1 \cdots a_n b",
     r"x \cdots x", r"\underbrace{9 \ldots 9}_{n}"],
)  # fmt: skip
def test_a_product_with_no_one_rule_is_refused(latex):
    with pytest.raises(InputError, match="which factors the dots"):
        translate(f"${latex}$", VOCABULARY)


@pytest.mark.parametrize(
    "latex",
    [
        r"a_0 + \dots + a_{n-2} + a_n",
        r"a_n + \dots + a_2 + a_0",
        r"a_1 + \dots + a_{10} + a_{13}",
        r"\binom n0 + \dots + \binom n{n-2} + \binom nn",
    ],
)
def test_last_terms_that_show_a_wider_step_are_refused(latex):
    with pytest.raises(InputError, match="which terms the dots"):
        translate(f"${latex}$", VOCABULARY)


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"a_0 + a_1 + \dots + a_n + a_{n+2}", "sum(a(k), k, 0, n) + a(n + 2)"),
        (r"a_1 + \dots + a_n - a_{n+2}", "sum(a(k), k, 1, n) - a(n + 2)"),
        (r"a_1 + \dots + a_{10} + a_{12}", "sum(a(k), k, 1, 10) + a(12)"),
    ],
)
def test_a_later_term_that_sets_no_step_is_added(latex, text):
    assert translate(f"${latex}$", VOCABULARY) == text
