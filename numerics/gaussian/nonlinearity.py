"""An activation as the numeric side sees it."""

from dataclasses import dataclass

from numerics.program import Program


@dataclass(frozen=True)
class Nonlinearity:
    """`pieces[i]` maps x to (phi, phi') between kinks i - 1 and i.

    `closed` maps (q1, q2, q12) to the duals of phi and of phi', where they have a closed form. `homogeneous` says that
    phi(s*x) = s*phi(x) for s > 0. `parity` is 1 for an even function, -1 for an odd one, and otherwise 0.
    """

    name: str
    kinks: Program
    pieces: tuple[Program, ...]
    closed: Program | None
    homogeneous: bool
    parity: int

    @property
    def smooth(self) -> bool:
        return len(self.pieces) == 1
