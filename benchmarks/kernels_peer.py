"""The Neural Tangents side of kernels.py, which runs it with a Python that has neural-tangents 0.6.5.

It reads one case a line, as JSON, and answers with the times of a warm, jitted kernel function built on `stax.repeat`.
"""

import json
import sys
import time

import jax
import numpy as np

jax.config.update("jax_enable_x64", True)

from neural_tangents import stax  # noqa: E402  the precision has to be set first

ACTIVATIONS = {
    "relu": stax.Relu(),
    "leaky_relu": stax.LeakyRelu(0.01),
    "abs": stax.Abs(),
    "erf": stax.Erf(),
    "gelu": stax.Gelu(),
    "sin": stax.Sin(),
}


def kernel_function(axes, activation, sigma_w2, sigma_b2, depth, conv=None, readout=None, residual=None):
    phi, dense = ACTIVATIONS[activation], stax.Dense(1, sigma_w2**0.5, sigma_b2**0.5)
    if residual:
        branch = stax.serial(phi, stax.Dense(1, (residual * sigma_w2) ** 0.5, (residual * sigma_b2) ** 0.5))
        block = stax.serial(stax.FanOut(2), stax.parallel(branch, stax.Identity()), stax.FanInSum())
        network = stax.serial(dense, stax.repeat(block, depth))
    elif conv:
        layer = stax.Conv(1, (conv,) * axes, padding="CIRCULAR", W_std=sigma_w2**0.5, b_std=sigma_b2**0.5)
        # A convolution reverses the kernel's axes, and `repeat` needs a block that leaves them as they were.
        block = stax.serial(layer, phi, layer, phi)
        last = stax.GlobalAvgPool() if readout == "pool" else stax.Flatten()
        network = stax.serial(block, stax.repeat(block, depth // 2 - 1), last, dense)
    else:
        network = stax.serial(dense, stax.repeat(stax.serial(phi, dense), depth))
    return jax.jit(lambda x: network[2](x, None, ("nngp", "ntk")))


for line in sys.stdin:
    case = json.loads(line)
    x, times = np.load(case["x"]), []
    function = kernel_function(x.ndim - 2, **case["network"]).lower(x).compile()
    for _ in range(case["repeats"] + (case["repeats"] > 1)):
        wall, cpu = time.perf_counter(), time.process_time()
        result = jax.block_until_ready(function(x))
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    np.save(case["result"], np.array([result.nngp, result.ntk]))
    print(json.dumps(min(times)), flush=True)
