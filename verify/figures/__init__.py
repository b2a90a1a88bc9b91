"""The data of the built-in papers' figures. The module named after a paper has `plots()`."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec

from verify.results import Plot


def figures_of(papers: Iterable[str]) -> dict[str, tuple[Plot, ...]]:
    modules = {paper: f"{__name__}.{paper}" for paper in papers}
    return {paper: tuple(import_module(module).plots()) for paper, module in modules.items() if find_spec(module)}
