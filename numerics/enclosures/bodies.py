"""The body of a sum, an integral or a limit, as a function of its variable on each kind of number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flint import acb

from numerics.enclosures.complexes import Branches
from numerics.enclosures.tails import Tail
from numerics.enclosures.values import Missing, NoValue
from numerics.enclosures.waves import Waves


@dataclass(frozen=True)
class Body:
    """Each call is charged to the evaluation's work, and raises `NoValue` once that is spent.

    `real` takes real numbers and tails. `periodic` says that the body has waves, powers or roundings, which may
    repeat along the whole numbers.
    """

    real: Callable[[Any], Any]
    complex: Callable[[acb], acb]
    branches: Branches
    periodic: bool

    def tail(self, x: Tail) -> Tail:
        return Tail.of(x.ray, self.real(x))

    def total_of_waves(self, x: Tail) -> Any:
        """Its sum or its integral along the ray of x, if it is tails times waves."""
        x.ray.keeps_waves = True
        if not isinstance(value := self.real(x), Waves):
            raise NoValue
        return value.total()


def attempted(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result, or None if this attempt found no enclosure. Running out of work ends all attempts."""
    try:
        return function(*arguments)
    except NoValue as failure:
        if failure.why is Missing.TOO_FAR:
            raise
        return None
