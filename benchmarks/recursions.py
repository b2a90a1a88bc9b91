"""Start-up, check, expand, iterate and fit, each beside the tool that one would otherwise use.

python -m benchmarks.recursions
"""

import itertools
import math
import tempfile
from functools import partial
from pathlib import Path

import mpmath
import numpy as np
import sympy as sp

import verify
from benchmarks.timing import EXAMPLES, both_ways, plain_relu_loop, python, right_digits, row, table, timed
from numerics.errors import OutOfReach
from verify.processes import bounded

RELU, ERF = EXAMPLES / "critical-relu.toml", EXAMPLES / "critical-erf.toml"
SINE = EXAMPLES / "paper" / "claims" / "sine.toml"
SYMPY_SECONDS = 30


def start_up() -> None:
    table("Start-up, the best of three", "Command", "Wall")
    for name, arguments in (
        ("`import verify`", ("-c", "import verify")),
        ("`verify --help`", ("-m", "verify", "--help")),
        ("`verify list`", ("-m", "verify", "list")),
        ("`verify check`, one claim about sin(x)", ("-m", "verify", "check", SINE, "--only", "rate")),
    ):
        row(name, min(python(*arguments).seconds for _ in range(3)))


def features(folder: Path) -> None:
    verify.iterate("x", start=1, depth=1)  # the API's times leave out its imports
    table("Recursions", "Job", "Command", "API", "Memory")
    both_ways("check: ReLU pair, 3 claims, one constant to 32 digits", "check", RELU)
    both_ways("check: the same to 100 digits", "check", RELU, digits=100)
    both_ways("check: sin(x), one constant to 200 digits", "check", SINE, digits=200)
    both_ways("check: six claims in five regimes", "check", EXAMPLES / "regimes.toml")
    for order in (8, 16):
        both_ways(f"expand: ReLU pair, exactly to order {order}", "expand", RELU, order=order)
    both_ways("expand: generic T, exactly to order 4", "expand", ERF, order=4)
    for name, file in (("ReLU", RELU), ("erf", ERF)):
        for depth in ("1e6", "1e100"):
            both_ways(f"iterate: {name} pair to depth {depth}, 50 digits", "iterate", file, depth=depth, digits=50)
    for depth in ("1e5", "1e6"):
        both_ways(f"iterate --direct: ReLU pair to depth {depth}", "iterate", RELU, depth=depth, digits=50, direct=True)
    for count in (10**4, 10**5):
        np.save(
            path := folder / f"{count}.npy",
            [*itertools.accumulate(range(count), lambda x, _: math.sin(x), initial=1.0)],
        )
        both_ways(f"fit: {count:,} floats", "fit", path)


def sympy_series(order: int) -> sp.Expr:
    """One step of the ReLU map on an ansatz: what a derivation by hand asks of SymPy, once for each guess."""
    u, log = sp.symbols("u L", positive=True)
    gap = (
        9
        * sp.pi**2
        / 2
        * u**2
        * (1 + sum(sp.Symbol(f"a{k}{j}") * u**k * log**j for k in range(1, order + 1) for j in range(k + 1)))
    )
    angle = 2 * sp.asin(sp.sqrt(gap / 2))
    return sp.series((sp.sin(angle) + (sp.pi - angle) * (1 - gap)) / sp.pi, u, 0, order + 4)


def peers() -> None:
    table("Beside the usual tools", "Job", "Tool", "Time", "Result")
    job = "ReLU pair to depth 3·10⁵, 50 digits"
    row(job, "plain mpmath loop", timed(partial(plain_relu_loop, 300_000))[0], "")
    row(
        "",
        "`iterate --direct`",
        timed(partial(verify.iterate, RELU, depth=300_000, digits=50, direct=True))[0],
        "confirmed",
    )
    job = "ReLU map to order 4"
    try:
        row(
            job,
            "`sympy.series`",
            timed(partial(bounded, sympy_series, 4, seconds=SYMPY_SECONDS))[0],
            "one step on an ansatz",
        )
    except OutOfReach:
        row(job, "`sympy.series`", f"over {SYMPY_SECONDS} s", "one step on an ansatz")
    row("", "`expand`", timed(partial(verify.expand, RELU, order=4))[0], "both variables solved")
    with mpmath.workdps(150):
        c, scaled = mpmath.mpf("0.3"), []
        for depth in range(1, 4097):
            c = (mpmath.sqrt(1 - c * c) + (mpmath.pi - mpmath.acos(c)) * c) / mpmath.pi
            scaled.append(depth**2 * (1 - c))
        tools = {
            "`mpmath.richardson`": lambda k: mpmath.richardson(scaled[: 4 * k])[0],
            "`mpmath.levin`": lambda k: mpmath.levin(method="levin", variant="u").update_psum(
                scaled[4096 // k - 1 :: 4096 // k]
            )[0],
            "`mpmath.shanks`": lambda k: mpmath.shanks(scaled[4096 // k - 1 :: 4096 // k])[-1][-1],
        }
        true, job = 9 * mpmath.pi**2 / 2, "9π²/2 from 4,096 values of l²(1 − c)"
        for name, tool in tools.items():
            seconds, value = min((timed(partial(tool, k)) for k in (8, 16, 32, 64)), key=lambda run: abs(run[1] - true))
            row(job, f"{name}, best of four sizes", seconds, right_digits(value, true))
            job = ""
        seconds, law = timed(partial(verify.fit, scaled))
        row("", "`fit`", seconds, right_digits(mpmath.mpf(law.limit), true))


def main() -> None:
    start_up()
    with tempfile.TemporaryDirectory() as folder:
        features(Path(folder))
    peers()


if __name__ == "__main__":
    main()
