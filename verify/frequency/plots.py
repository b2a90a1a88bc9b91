"""Plots of a spectrum, its eigenfunctions and its learning times, each beside its prediction."""

from collections.abc import Iterable

import numpy as np

from verify.frequency.answers import CircleFrequencies, SphereFrequencies
from verify.results import Curve, Plot

_MOST_REGIONS = 8


def curve(label: str, x: Iterable[float], y: Iterable[float], style: str = "line") -> Curve:
    return Curve(label, tuple(map(float, x)), tuple(map(float, y)), style)


def plots_of(found: CircleFrequencies | SphereFrequencies) -> tuple[Plot, ...]:
    if isinstance(found, SphereFrequencies):
        return _sphere_plots(found)
    return eigenfunction_plot(found), decay_plot(found), learning_plot(found)


def eigenfunction_plot(found: CircleFrequencies) -> Plot:
    x = np.linspace(found.regions[0].start, found.regions[-1].end, 721)
    values = found.at(x)[0]
    chosen = sorted({min(i, len(values) - 1) for i in (0, 3, 11)})
    return Plot("Eigenfunctions", "angle `x`", "`f(x)`", tuple(curve(f"i = {i}", x, values[i]) for i in chosen))


def decay_plot(found: CircleFrequencies) -> Plot:
    ranks = range(1, len(found.eigenvalues) + 1)
    curves = (
        curve("computed", ranks, found.eigenvalues, "points"),
        curve("`Z^2*c_q`", ranks, found.asymptotic, "dashed"),
    )
    return Plot(f"Eigenvalues of the {found.kernel}", "rank", "eigenvalue", curves, log_x=True, log_y=True)


def learning_plot(found: CircleFrequencies) -> Plot:
    curves = []
    for region in np.unique(np.linspace(0, len(found.regions) - 1, _MOST_REGIONS).round()).astype(int):
        times = [t for t in found.learning_times if t.region == region]
        rows = [(t.frequency, t.steps, t.local_law) for t in times if t.frequency and t.steps and t.local_law]
        if rows:
            frequencies, steps, law = zip(*sorted(rows), strict=True)
            curves += [curve(f"region {region}", frequencies, steps, "points"), curve("", frequencies, law, "dashed")]
    return Plot(
        "Learning time, and the local law (dashed)", "frequency", "steps", tuple(curves), log_x=True, log_y=True
    )


def _sphere_plots(found: SphereFrequencies) -> tuple[Plot, ...]:
    degrees = [degree for degree, steps in enumerate(found.steps) if degree and steps]
    values = curve("computed", degrees, found.eigenvalues[degrees], "points")
    steps = curve("computed", degrees, (found.steps[degree] or 0 for degree in degrees), "points")
    return (
        Plot(f"Eigenvalues of the {found.kernel}", "degree", "eigenvalue", (values,), log_x=True, log_y=True),
        Plot("Learning time", "degree", "steps", (steps,), log_x=True, log_y=True),
    )
