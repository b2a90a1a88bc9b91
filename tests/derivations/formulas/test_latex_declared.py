"""Forms that the declared names settle, and ranges, systems and limits around a formula."""

from dataclasses import replace

import pytest

import verify
from derivations.common.errors import InputError
from derivations.formulas.latex_reader import Vocabulary, translate

STATEMENT = Vocabulary({"n", "x", "y", "a", "T", "c_i", "s_ab"}, {"f", "g", "h_i"}, is_statement=True)
RECURSION = Vocabulary({"n", "h"}, sequences={"u"}, index="n")


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"f(x; a) = 1\text{-}a", "f(x, a) = 1 - a"),
        (r"\sum_{i=1}^n f_i(x)", "sum(f(i, x), i, 1, n)"),
        (r"(f \circ g)(x) + f{\left(y \right)}", "f(g(x)) + f(y)"),
        (r"\frac{\partial f}{\partial y}(x, y)", "diff(f(x, y), y)"),
        (r"\langle \nabla f(x), y - x \rangle", "(f'(x)*(y - x))"),
        (r"\nabla f(x)^T y", "transpose(f'(x))*y"),
        (r"s_a^b + c_i", "s_ab + c_i"),
        (r"f(x) = 1 + O_{x \to a}(g(x))", "f(x) = 1 + O(g(x)) as x -> a"),
        (r"e^x = 1 + \underset{x \to 0}{o}(1)", "exp(x) = 1 + o(1) as x -> 0"),
        (
            r"0.5\mathbf{1}_{x > 0} + x^2\mathbb{1}_{[0,1)}(x)",
            "0.5*piecewise(1, x > 0, 0) + x^2*piecewise(1, 0 <= x < 1, 0)",
        ),
        (r"e^x < 2, x \in [0, \ln(2)[", "exp(x) < 2, 0 <= x < ln(2)"),
        (r"n^2 \not\equiv 2 \pmod 4", "abs(mod(n^2 - 2, 4)) > 0"),
        (r"\sum_{i,j=1}^n ij", "sum(sum(i*j, j, 1, n), i, 1, n)"),
        (
            r"\abs{x} = \begin{cases} x, \text{ if } x > 0 \\ -x, x \le 0 \end{cases}",
            "abs(x) = piecewise(x, x > 0, -x, x <= 0)",
        ),
    ],
)
def test_a_statement_with_one_reading(latex, text):
    assert translate(f"${latex}$", STATEMENT) == text


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        (r"\sum_{i=1}^n h_i(x)", "would not change"),
        (r"\prod_{i=1}^n h_i'(x)", "would not change"),
        (r"\int_0^1 c_i \, di", "would not change"),
        (r"f_x(x, y)", "no subscript"),
        (r"f_1(x, y)", "partial derivative"),
        (r"f_n(x) = f(x, n)", "which argument"),
        (r"f(1,5; x)", "decimal"),
        (r"(f + g)(x)", "its own argument"),
        (r"\langle f(x), g(x) \rangle", "angle brackets"),
        (r"o_{x \to 0}(1) = o_{x \to 1}(1)", "two different limits"),
        (r"f(x) \not\equiv 0", "only in a congruence"),
        (r"\mathbf{1}_{[0,1]} x", "its argument"),
        (r"x > 0, \quad i, j = 1, \dots, n", "name before it"),
        (r"x > 0, \quad j = 1, \dots, \lfloor n/2 \rfloor", "not clear where"),
        (r"x^2 \ge 0 \quad \text{(convexity)}", "the word"),
    ],
)
def test_its_neighbour_is_refused(latex, cause):
    with pytest.raises(InputError, match=cause):
        translate(f"${latex}$", STATEMENT)


def test_a_defined_function_takes_no_subscript():
    with pytest.raises(InputError, match="no subscript"):
        translate("$f_n(x)$", replace(STATEMENT, defined={"f": ("x",)}))


@pytest.mark.parametrize(
    "equations",
    [
        r"$u_0 = 1, u_{n+1} = 2u_n \textbf{ for } n = 0,1,2,...$",
        r"$\begin{cases} u_0 = 1 \\ u_{n+1} = 2u_n, & n = 0, 1, \dots \end{cases}$",
        r"$\left\{\begin{matrix} u_0 = 1 \\ u_{n+1} = 2u_n. \end{matrix}\right.$",
        r"$\frac{u^{n+1} - u^n}{2} = \frac{u^n}{2}, u^0 = 1$",
        r"${u}^{n+1} = 2{u}^n, {u}^0 = 1$",
    ],
)
def test_a_recursion_that_doubles(equations):
    assert verify.claim("u(5) = 32", of=equations).claims[0].verdict == "holds"


def test_the_reader_takes_a_list_as_a_range():
    assert translate(r"$u_n > 0 \mbox{ for } n=0,1,\ldots$", RECURSION) == "u(n) > 0 for n >= 0"


def test_a_function_is_defined_with_a_semicolon():
    assert verify.claim("f(2, 3) = 8", of=r"$f(x; a) = x^a$").claims[0].verdict == "holds"


@pytest.mark.parametrize(
    ("statement", "equations"),
    [
        (r"$\frac{\partial f}{\partial x}(t, x) = 2xt$", "$f(x, t) = x^2 t$"),
        (r"$\frac{\partial f}{\partial x}(x, y) = x^2$", "f(y, x) = y^2*x"),
        ("g(1, 2) = 4", r"$f(x, t) = x^2 t, g(x, t) = \frac{\partial f}{\partial x}(t, x)$"),
    ],
)
def test_a_partial_derivative_with_its_variable_in_another_place_is_refused(statement, equations):
    with pytest.raises(InputError, match="in another place"):
        verify.claim(statement, of=equations)


@pytest.mark.parametrize("equations", ["f(x, y) = x^2*y", "f(u, v) = u^2*v", "f(x, t) = x^2*t"])
def test_a_partial_derivative_of_a_defined_function(equations):
    run = verify.claim(r"$\frac{\partial f}{\partial x}(x, y) = 2xy$", of=equations, given=["x", "y"])
    assert run.claims[0].verdict == "holds"
