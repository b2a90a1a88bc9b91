"""What `kernel`, `spectrum` and `predict` return. Each `summary` is the command's JSON."""

import math
import os
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np
from flint import arb

from numerics.errors import OutOfReach
from numerics.estimate import to_mpf
from numerics.kernels.answers import MOST_DIGITS, Extremes, Predicted
from numerics.kernels.wide import Wide
from verify import files

KERNELS = ("nngp", "ntk")


def rounded(value: Any, digits: int) -> str:
    with mpmath.workprec(64):
        return (
            str(mpmath.nstr(mpmath.mpf(value), digits, strip_zeros=False, min_fixed=-5, max_fixed=digits))
            .replace(".e", "e")
            .rstrip(".")
        )


@dataclass(frozen=True)
class Kernels:
    """An entry is right to `digits`, counted from the geometric mean of its two diagonal entries.

    `nngp` and `ntk` are float64 arrays. Where that cannot hold the values they raise, and `frexp` has them.
    """

    matrices: dict[str, np.ndarray | Wide]
    digits: int

    def _floats(self, name: str) -> np.ndarray:
        matrix = self.matrices[name]
        if isinstance(matrix, Wide):
            raise OutOfReach(f"{self.beyond_range()[name]}. Call .frexp('{name}') for mantissas and powers of two")
        return matrix

    @property
    def nngp(self) -> np.ndarray:
        return self._floats("nngp")

    @property
    def ntk(self) -> np.ndarray:
        return self._floats("ntk")

    def frexp(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Arrays such that each entry is mantissa * 2^exponent."""
        matrix = self.matrices[name]
        wide = matrix if isinstance(matrix, Wide) else Wide.of(matrix)
        return wide.mantissa, np.where(wide.mantissa == 0, 0, wide.exponent)

    def beyond_range(self) -> dict[str, str]:
        """A sentence for each kernel that float64 cannot hold."""
        notes = {}
        for name, matrix in self.matrices.items():
            if isinstance(matrix, Wide):
                sizes = matrix.log10()[matrix.mantissa != 0]
                span = f"1e{math.floor(sizes.min())} to 1e{math.ceil(sizes.max())}"
                notes[name] = f"the {name.upper()} has entries of sizes from {span}, beyond the range of float64"
        return notes

    def arrays(self) -> dict[str, np.ndarray]:
        """What `save` writes: each kernel, or else its mantissas and exponents."""
        found = {}
        for name, matrix in self.matrices.items():
            parts = (
                zip((f"{name}_mantissa", f"{name}_exponent"), self.frexp(name), strict=True)
                if isinstance(matrix, Wide)
                else [(name, matrix)]
            )
            found.update(dict(parts))
        return found

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        with files.replacing(path, overwrite=force) as scratch, scratch.open("wb") as stream:
            np.savez(stream, **self.arrays())  # type: ignore[arg-type]

    def summary(self) -> dict[str, Any]:
        arrays = {name: list(array.shape) for name, array in self.arrays().items()}
        return {"arrays": arrays, "digits": self.digits, "beyond_float64": self.beyond_range()}


@dataclass(frozen=True)
class Spectrum:
    lambda_max: mpmath.mpf
    lambda_min: mpmath.mpf
    kappa: mpmath.mpf
    digits: int

    @classmethod
    def of(cls, found: Extremes) -> "Spectrum":
        kappa: arb = found.largest.mid() / found.smallest.mid()
        return cls(to_mpf(found.largest), to_mpf(found.smallest), to_mpf(kappa), found.digits)

    def summary(self) -> dict[str, Any]:
        values = {name: rounded(getattr(self, name), self.digits) for name in ("lambda_max", "lambda_min", "kappa")}
        return {**values, "digits": self.digits}


@dataclass(frozen=True)
class Spectra:
    nngp: Spectrum
    ntk: Spectrum

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name).summary() for name in KERNELS}


@dataclass(frozen=True)
class Predictions:
    """`nngp` and `ntk` are shaped like the labels. They are float64, or mpmath numbers if that cannot hold them.

    With classes they have a column for each of `classes`, and `predicted` gives the class that each kernel picks.
    """

    found: dict[str, Predicted]
    flat: bool
    classes: np.ndarray | None

    def _shaped(self, array: np.ndarray) -> np.ndarray:
        return array[:, 0] if self.flat else array

    @property
    def nngp(self) -> np.ndarray:
        return self._shaped(self.found["nngp"].values.array())

    @property
    def ntk(self) -> np.ndarray:
        return self._shaped(self.found["ntk"].values.array())

    @property
    def digits(self) -> dict[str, int]:
        """Of the largest prediction. Smaller ones have the same absolute error."""
        return {name: found.digits for name, found in self.found.items()}

    @property
    def predicted(self) -> dict[str, list[Any]] | None:
        """None stands for a tie to within the error."""
        if self.classes is None:
            return None
        names = [int(name) if isinstance(name, float) and name.is_integer() else name for name in self.classes.tolist()]
        return {
            kernel: [names[best] if margin > 1 else None for best, margin in zip(found.best, found.margin, strict=True)]
            for kernel, found in self.found.items()
        }

    def text(self, name: str) -> np.ndarray:
        """Each prediction with only the digits that it has earned, and "0" if it has none."""
        found = self.found[name]
        with np.errstate(invalid="ignore"):
            earned = np.nan_to_num(found.values.log10() - found.errors.log10()).clip(0, MOST_DIGITS).astype(int)
        spell = np.frompyfunc(lambda value, digits: rounded(value, digits) if digits else "0", 2, 1)
        return self._shaped(spell(found.values.array(), earned))

    def summary(self) -> dict[str, Any]:
        """Predictions are numbers, or strings where a JSON reader would turn them into zero."""
        values = {
            name: self.text(name).astype(float if self.found[name].values.fits else str).tolist() for name in KERNELS
        }
        classes = {} if self.classes is None else {"classes": self.classes.tolist(), "predicted": self.predicted}
        return {**values, "digits": self.digits, **classes}
