"""Differentials that stand first, declared steps, named first times and short derivatives."""

import pytest

import verify
from derivations.common.errors import InputError

LOSS = "J(w, b) = (3*w + b)^2"
CHAIN = "z(y) = y^2; y(x) = 3x"
EULER = r"$\frac{y_{i+1} - y_i}{\Delta x} = y_i, y_0 = 1$; Delta_x = 1/2"


@pytest.mark.parametrize(
    ("template", "right", "wrong", "options"),
    [
        (r"\int_0^\infty dt\, t^3 e^{-t} = ?", "6", "2", {}),
        (r"\int_0^1 x\,\mathrm{dx} = ?", "1/2", "1", {}),
        (r"\int_0^1 \int_0^x xy \text{ dy} \,{\rm dx} = ?", "1/8", "1/4", {}),
        (r"\int_1^2 \frac{\mathrm{dt}}{t^2} = ?", "1/2", "1", {}),
        (r"\int_0^1 x\,\mathrm{dt}\,\mathrm{dx} = ?", r"\mathrm{dt}/2", "1/2", {"given": "dt > 0"}),
        (r"\int_0^2 \frac{dz}{4} z^3 = ?", "1", "4", {}),
        (r"\int_0^1 dx \int_0^x dy\, xy = ?", "1/8", "1/4", {}),
        (r"\int_0^2 dx\, x - \int_0^1 dx\, (x + 1) = ?", "1/2", "1", {}),
        (r"\int_0^1 \frac{dx}{2} \int_0^1 \frac{dy}{3} xy = ?", "1/24", "1/6", {}),
        (r"\log_2 \sum_{k=1}^2 2^{k-1} k! = \log_2 ?", "5", "4", {}),
        ("z'(y) = ?y", "2", "6", {"of": CHAIN}),
        (r"\frac{d}{dx} z(y(x)) = ?x", "18", "0", {"of": CHAIN}),
        (r"(1 + \Delta t)^2 = 1 + 2\Delta t + ?", r"\Delta t^2", r"\Delta t", {"given": "Delta_t > 0"}),
        (r"e^{\delta t} > ? \text{ if } \delta t > 1", "2", "3", {"given": "delta_t > 0"}),
        ("y_2 = ?", "9/4", "4", {"of": EULER}),
        ("y(x) = ?", "3e^{2x}", "e^{2x}", {"of": r"$\frac{dy}{dx} = 2y, \quad y(x=0) = 3$"}),
        ("x(t) = ?", r"\sin t", r"\cos t", {"of": "x'' = -x; x(t=0) = 0; x'(t = 0) = 1"}),
        (r"\delta^{L}_j = ?", "2^L", "3^L", {"of": r"$\delta_j^{L+1} = 2\delta_j^L, \delta_j^0 = 1$"}),
        (r"\frac{\partial J}{\partial w} = ?(3w + b)", "6", "2", {"of": LOSS}),
        (r"\partial_x^2 f(x) = ?", "6x", "9x^4", {"of": "f(x) = x^3"}),
        (r"\partial^2_x f(x) = f^{''}(x) + ?", "0", "1", {"of": "f(x) = x^3"}),
        (r"\sin^{''}(x) = ?\sin x", "-", "", {"given": "x"}),
        (r"k^2 \le ?, \quad k = 1, \dots, 5 \tag{3}", "25", "24", {}),
        (r"k^2 \le ?, \quad k = 1, \dots, 5\,.", "25", "24", {}),
    ],
)
def test_the_right_value_holds_and_another_is_refuted(template, right, wrong, options):
    for value, verdict in ((right, "holds"), (wrong, "refuted")):
        assert verify.claim(f"${template.replace('?', value)}$", jobs=1, **options)["claim"].verdict.value == verdict


@pytest.mark.parametrize(
    ("latex", "options", "cause"),
    [
        ("x^2(t) = t^4", {"of": "x(t) = t^2"}, r"Write x\(t\)\^2 for"),
        ("f^{10}(2x) = x", {"of": "f(x) = x"}, r"Write f\(2x\)\^\{10\} for"),
        (r"\int_0^2 dx\, x + 1 = 3", {}, "how far the integral"),
        (r"\int_0^1 \frac{dx}{1 + x} x = x \ln 2 \text{ for } x > 0", {}, "outside the integral too"),
        (r"\int_0^1 dF(x)\, x = 1", {"given": "x"}, "how far the integral"),
        (r"\int_0^1 dx\, dy\, xy = 1", {"given": "y"}, "how far the integral"),
        (r"\int_0^1 \int_0^2 dx\, dy\, x = 2", {"given": "x"}, "how far the integral"),
        (r"\log \int_0^1 dx\, x a = 0", {"given": "a > 0"}, "how far the integral"),
        (r"\frac{d}{da} \int_0^1 dx\, e^{ax} \cdot a = 0", {"given": "a > 0"}, "how far the integral"),
        (r"\log_2 \int_0^2 dx\, x / 2 = 1/2", {}, "how far the integral"),
        (r"\log^2 \sum_{k=1}^3 k / 2 = 1", {}, "how far the sum"),
        (r"\log_{10} \lim_{x \to 0} (10 + x) \cdot 2 = 2", {}, "how far the limit"),
        (r"\frac{dy}{dx} = 3", {"of": CHAIN}, "derivative of y"),
        ("z(y) = 9x^2", {"of": CHAIN}, "'y' is a function"),
        (r"y \ge 0", {"of": "z(y) = y^2; y(x) = x^2"}, "'y' is a function"),
        (r"\Delta \mathbf{x} = \Delta x", {"given": "Delta_x > 0"}, "Rename one"),
        (r"\int_0^1 dx\, a x = 1", {}, "'a' is not declared"),
        (r"k \Delta t > 0", {"given": "k > 0"}, "declare Delta_t"),
        (r"\delta t > 0", {"given": "delta_t > 0; delta; t"}, "product or the one name"),
        (r"\delta t > \delta \text{ for } \delta > 0", {"given": "delta_t > 0"}, "product or the one name"),
        (r"\Delta y(i + 1) = 1", {"of": "y(i + 1) = y(i) + Delta_y; y(0) = 0; Delta_y = 1"}, "a difference"),
        ("y(t) = 1", {"of": "y' = -a*y; y(a = 0) = 1; a > 0"}, "names a"),
        (r"\frac{dJ}{db} = 0", {"of": LOSS}, "J"),
        (r"\frac{\partial J}{\partial b}(1 + b) = 0", {"of": LOSS}, "is a function"),
        (r"\frac{\partial J}{\partial w} = 0", {"of": f"{LOSS}; x(n + 1) = x(n); x(0) = 1; b = w*x(n); w > 0"}, "J"),
        (r"f^{''} = 2", {"of": "f(x) = x^2"}, "needs its argument"),
        (r"C_{2n}^n \le 4^n", {}, "binom"),
        (r"C^2_5 = 10", {}, "binom"),
        (r"-n^2 \lesssim n", {}, "one sign or both"),
    ],
)
def test_a_doubtful_form_is_refused(latex, options, cause):
    with pytest.raises(InputError, match=cause):
        verify.claim(f"${latex}$", jobs=1, **options)
