"""Time kernels on data, side by side with Neural Tangents, and check the package's other figures for speed and memory.

    python -m benchmarks.kernels [--peer PYTHON] [--only peer|own]

PYTHON has neural-tangents 0.6.5 and jax 0.4.23. Times are the best of a few warm runs.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import verify

SIZE = 1000
RANDOM = np.random.default_rng(0)
INPUTS = {
    "64 features": (64,),
    "3072 features": (3072,),
    "3 features": (3,),
    "8 positions": (8, 3),
    "2x2": (2, 2, 3),
}
RELU, ERF, GELU, SIN = (
    {"activation": a, "sigma_w2": w, "sigma_b2": b}
    for a, w, b in (("relu", 2, 0.1), ("erf", 1.5, 0.2), ("gelu", 2, 0.1), ("sin", 1.5, 0.2))
)
CHAOTIC, HE = {**ERF, "sigma_w2": 4}, {**RELU, "sigma_b2": 0}

# (inputs, equal norms, network, depths, the speed-up that we aim for)
CASES = [
    *(("64 features", False, network, (10, 30, 100), 2) for network in (RELU, ERF, GELU, SIN, CHAOTIC)),
    *(("64 features", False, network, (10,), 2) for network in ({**RELU, "sigma_w2": 1}, {**RELU, "residual": 1})),
    *(("3072 features", False, network, (10,), 2) for network in (RELU, ERF)),
    *(("3 features", False, network, (10, 100), 2) for network in (RELU, CHAOTIC)),
    ("64 features", False, RELU, (1000,), 2),
    *(("8 positions", False, {**network, "conv": 3, "readout": "flatten"}, (10,), 2) for network in (RELU, ERF)),
    *(("2x2", False, {**network, "conv": 3, "readout": "pool"}, (10,), 2) for network in (RELU, ERF)),
    *(("64 features", True, network, (1000,), 50) for network in (RELU, ERF, CHAOTIC)),
    ("64 features", False, HE, (1000,), 50),
]

LARGE = """
import resource, sys, time, numpy as np, verify
x = np.random.default_rng(0).normal(size=(8100, 64))
start = time.perf_counter()
options = dict(activation="erf", sigma_w2=1.5, sigma_b2=0.2, depth=20)
verify.{call}
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def timed(function, *arguments, repeats=5, **keywords):
    """The best (wall, CPU) time after a first call, and the result."""
    times = []
    for _ in range(repeats + (repeats > 1)):
        wall, cpu = time.perf_counter(), time.process_time()
        result = function(*arguments, **keywords)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return *min(times), result


def against_peer(python, folder):
    print("| inputs | network | depth | ours, s | Neural Tangents, s | speed-up | in CPU time | aim | difference |")
    print("|---" * 9 + "|")
    command = [python, str(Path(__file__).with_name("kernels_peer.py"))]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as peer:
        for inputs, equal, network, depths, aim in CASES:
            x = RANDOM.normal(size=(SIZE, *INPUTS[inputs]))
            x = x / np.sqrt(np.mean(x * x, axis=1, keepdims=True)) if equal else x
            np.save(folder / "x.npy", x)
            for depth in depths:
                repeats = 1 if depth == 1000 else 2 if depth == 100 or "conv" in network else 7
                case = {"x": str(folder / "x.npy"), "result": str(folder / "result.npy"), "repeats": repeats}
                print(json.dumps({**case, "network": {**network, "depth": depth}}), file=peer.stdin, flush=True)
                their_wall, their_cpu = json.loads(
                    peer.stdout.readline() or sys.exit(f"{python} could not run {command[1]}")
                )
                wall, cpu, ours = timed(verify.kernel, x, depth=depth, repeats=max(repeats, 3 * (aim > 2)), **network)
                off = ~np.eye(SIZE, dtype=bool)
                theirs = np.load(folder / "result.npy")[:, off]
                difference = max(
                    np.abs(a[off] - b).max() / np.abs(b).max()
                    for a, b in zip((ours.nngp, ours.ntk), theirs, strict=True)
                )
                print(
                    f"| {inputs}, {'equal' if equal else 'unequal'} norms "
                    f"| {' '.join(map(str, network.values()))} | {depth} "
                    f"| {wall:.3f} | {their_wall:.3f} | {their_wall / wall:.1f} "
                    f"| {their_cpu / cpu:.1f} | {aim} | {difference:.0e} |",
                    flush=True,
                )


def on_our_own():
    def show(title, wall, cpu, note=""):
        print(f"| {title} | {wall:.3f} | {cpu:.3f} | {note} |", flush=True)

    print("| task | wall, s | CPU, s | |\n|---|---|---|---|")
    x, y = RANDOM.normal(size=(2200, 64)), RANDOM.choice([-1.0, 1.0], 2000)
    for activation, weight in (("erf", 0.5), ("relu", 1), ("tanh", 1)):
        network = {"activation": activation, "sigma_w2": weight, "sigma_b2": 0.5, "depth": 1000}
        wall, cpu, found = timed(verify.predict, x[:2000], y, x[2000:], repeats=1, **network)
        show(
            f"ordered {activation}: predict from 2000 inputs of unequal norm at depth 1000",
            wall,
            cpu,
            f"{min(found.digits.values())} digits",
        )
    for activation, weight, bias in (("erf", 0.5, 0.5), ("erf", "critical", 0.5), ("erf", 4, 0.5), ("relu", 2, 0)):
        for depth in (1000, 10**6):
            network = {
                "activation": activation,
                "sigma_w2": weight,
                "sigma_b2": bias,
                "depth": depth,
                "normalize": True,
            }
            wall, cpu, found = timed(verify.predict, x[:SIZE], y[:SIZE], x[2000:], repeats=2, **network)
            show(
                f"{activation} {weight} {bias}: predict from 1000 normalised inputs at depth {depth}",
                wall,
                cpu,
                f"{min(found.digits.values())} digits",
            )
    for depth in (3, 10, 1000):
        network = {"sigma_w2": 1.5, "sigma_b2": 0.2, "depth": depth, "normalize": True}
        erf, tanh = (timed(verify.kernel, x[:SIZE], activation=name, **network) for name in ("erf", "tanh"))
        show(f"tanh: kernel of 1000 normalised inputs at depth {depth}", *tanh[:2], f"{tanh[0] / erf[0]:.1f} times erf")
    for call in (
        "kernel(x[:8000], **options)",
        "spectrum(x[:8000], **options)",
        "predict(x[:8000], x[:8000, 0], x[8000:], **options)",
    ):
        wall, memory = map(float, subprocess.check_output([sys.executable, "-c", LARGE.format(call=call)]).split())
        print(
            f"| erf: {call.split('(')[0]} of 8000 inputs at depth 20 | {wall:.3f} | | {memory / 1e9:.2f} GB |",
            flush=True,
        )
    command = [sys.executable, "-m", "verify", "phase", "--activation", "tanh", "--sigma-b2", "0.05", "--digits", "30"]
    wall = timed(subprocess.check_output, command, repeats=2)[0]
    print(f"| verify phase: tanh to 30 digits, with start-up | {wall:.3f} | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--only", choices=["peer", "own"])
    given = parser.parse_args()
    if given.peer and given.only != "own":
        with tempfile.TemporaryDirectory() as scratch:
            against_peer(given.peer, Path(scratch))
        print()
    if given.only != "peer":
        on_our_own()
