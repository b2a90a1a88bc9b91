"""How far dots, a bar, a short partial derivative and the notes on an arrow reach."""

import pytest

from derivations.common.errors import InputError
from derivations.formulas.latex_reader import Vocabulary, translate

DECLARED = Vocabulary({"x", "t"}, functions={"f"})


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        (r"\frac1{1 \cdot 4} + \dots + \frac1{100 \cdot 103}", "which terms the dots stand for"),
        (r"x \left. x^2 \right|_1^2", "could reach past"),
        (r"e^x \left. e^{-x} \right|_0^x", "could reach past"),
        (r"\frac{d}{dx} \left. t^2 \right|_{t=0}^x", "could reach past"),
        (r"\partial_x f(2x)", "could act on f alone"),
        (r"\partial_t f(t, t)", "could act on f alone"),
        (r"\partial_x f(x, t)^2", "could act on f alone"),
        (r"\frac{|x|}{x} \xrightarrow[x > 0]{x \to 0} 1", "only if it is a limit"),
    ],
)
def test_two_readings_are_refused(latex, cause):
    with pytest.raises(InputError, match=cause):
        translate(f"${latex}$", DECLARED)


@pytest.mark.parametrize(
    ("latex", "reading"),
    [
        (r"\frac1{1 \cdot 2} + \dots + \frac1{100 \cdot 101}", "sum(1/(k*(k + 1)), k, 1, 100)"),
        (r"2 \left. x^2 \right|_1^2", "(at(2*x^2, x, 2) - at(2*x^2, x, 1))"),
        (r"\left. x e^x \right|_0^1", "(at(x*exp(x), x, 1) - at(x*exp(x), x, 0))"),
        (r"\frac{d}{dx} \left. f(x) \right|_{x=1}", "at(diff(f(x), x), x, 1)"),
        (r"\partial_x (f(2x))", "diff(f(2*x), x)"),
        (r"\frac{\partial}{\partial x} f(2x)", "diff(f(2*x), x)"),
        (r"\partial_x f(x - t, t)", "diff(f(x - t, t), x)"),
        (r"\partial_t f(x - t)", "diff(f(x - t), t)"),
        (r"(\partial_x f(x))^2", "(diff(f(x), x))^2"),
        (r"[\partial_t f(x, t)]_{x=t}", "at(diff(f(x, t), t), x, t)"),
    ],
)
def test_one_reading_is_kept(latex, reading):
    assert translate(f"${latex}$", DECLARED) == reading
