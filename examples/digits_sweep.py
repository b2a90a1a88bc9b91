"""Trainability and generalisation on scikit-learn's handwritten digits, after Xiao et al.'s figures 7 to 9.

    python examples/digits_sweep.py [FOLDER]

The data are the UCI optical digits (E. Alpaydin and C. Kaynak), which come with scikit-learn.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits

import verify


def main(folder: str, per_class: int = 60, depth: str = "1:1000:10:log", sigma_w2: str = "0.5:4:15") -> None:
    x, y = load_digits(return_X_y=True)
    # The classes are balanced, as the paper assumes. Otherwise a deep chaotic network answers with the commonest one.
    train = np.concatenate([np.flatnonzero(y == digit)[:per_class] for digit in range(10)])
    test = np.setdiff1d(np.arange(len(y)), train)[:500]
    x = x - x[train].mean(axis=0)
    result = verify.sweep(
        x[train], y[train], x[test], y[test],
        activation="erf", normalize=True, depth=depth, sigma_w2=sigma_w2, sigma_b2="0.5", ridge="0,0.001",
        classes=True, output=folder,
    )  # fmt: skip
    best = max(result.rows, key=lambda row: row.accuracy or 0)
    print(f"best accuracy {best.accuracy:.3f}: {best.kernel} at depth {best.depth}, sigma_w2 {best.sigma_w2}")
    print("wrote", *result.files)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "digits-sweep")
