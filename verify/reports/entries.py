"""What is said about one claim, as labelled paragraphs that any format can set."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from derivations.formulas.latex.names import at_index
from derivations.formulas.spelling import plain
from verify.reports.prose import Span, spans
from verify.reports.remainders import remainder_plot
from verify.results import Finding, FittedConstant, Plot, Result, Step, Verdict

# Up to this many cases get a line each.
_LISTED_CASES = 8
# Definitions of more characters than this are given once.
_SHORT_DEFINITIONS = 160


class Link(NamedTuple):
    text: str
    anchor: str


Sentence = Sequence[Span | Link]


@dataclass(frozen=True)
class Block:
    """A sentence, and the formulas displayed after it. `label` stands in the margin; a `verdict` gives it a colour."""

    sentence: Sentence = ()
    formulas: Sequence[str] = ()
    label: str = ""
    verdict: str = ""


@dataclass(frozen=True)
class Entry:
    result: Result
    link: Link
    notation: Mapping[str, str]
    blocks: Sequence[Block]
    plot: Plot | None


def words(text: str) -> Span:
    return Span(text, False)


def joined(items: Iterable[Span | Link], between: str = ", ") -> list[Span | Link]:
    return [part for item in items for part in (words(between), item)][1:]


def formulas(texts: Iterable[str], between: str = ", ") -> list[Span | Link]:
    return joined((Span(text, True) for text in texts), between)


def setting(parameters: Mapping[str, str]) -> list[Span | Link]:
    return formulas(f"{name} = {value}" for name, value in parameters.items())


def own_words(text: str) -> list[Span]:
    """A sentence that the tool wrote."""
    return spans(text, unmarked=True)


def values(finding: Finding) -> list[str]:
    forms = finding.closed_forms
    return [
        f"{name} = {value}" + (f" = {forms[name]}" if name in forms else "") for name, value in finding.unknowns.items()
    ]


def notation_of(result: Result, given: Mapping[str, str]) -> dict[str, str]:
    """Unless the document says otherwise, the variables of a recursion show its index."""
    index = next((found[1] for step in result.setup if (found := re.match(r"Start, at `(\w+)", step.text))), "")
    stepped = [found[1] for step in result.setup if (found := re.match(r"next\((\w+)\) =", step.formula))]
    return {name: at_index(name, index) for name in stepped if index} | {
        plain(name): latex for name, latex in given.items()
    }


def _names(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", plain(text)))


def definitions(result: Result, statements: Sequence[str]) -> list[str]:
    """Those that the statements need, in the order of the file."""
    known = {
        plain(s.formula.partition("=")[0].strip()): s.formula
        for s in result.setup
        if s.text in ("Definition", "Measured")
    }
    needed, fresh = set(), _names(" ".join(statements))
    while fresh := (fresh & known.keys()) - needed:
        needed |= fresh
        fresh = _names(" ".join(known[name] for name in fresh))
    return [formula for name, formula in known.items() if name in needed]


def conditions(result: Result) -> list[Span | Link]:
    """Where the statement is claimed: its domain, or the limit in which it is meant."""
    sentence: list[Span | Link] = []
    for word, kind in (("as ", "As"), ("for ", "Given")):
        if found := [step.formula for step in result.setup if step.text == kind]:
            sentence += [words("; " * bool(sentence) + word), *formulas(found)]
    return sentence


def system(result: Result) -> tuple[Step, ...]:
    """The recursion and its start."""
    return tuple(step for step in result.setup if step.text not in ("Definition", "Measured", "As", "Given"))


def system_blocks(steps: Sequence[Step]) -> Iterator[Block]:
    if rules := [step.formula for step in steps if step.text in ("Step", "Flow")]:
        yield Block(formulas=rules)
    for text in dict.fromkeys(step.text for step in steps if step.text not in ("Step", "Flow")):
        yield Block(
            [*own_words(f"{text}: "), *formulas(step.formula for step in steps if step.text == text), words(".")]
        )


def _labelled(label: str, blocks: Iterable[Block]) -> list[Block]:
    return [replace(block, label=label) if i == 0 else block for i, block in enumerate(blocks)]


def _verdict(finding: Finding) -> Block:
    facts = [finding.strength, f"{finding.digits} digits" if finding.digits else None]
    summary = ", ".join(fact for fact in facts if fact and fact not in finding.reason.lower())
    sentence = [*own_words(finding.reason), *[words(f" ({summary.capitalize()}.)")] * bool(summary)]
    return Block(sentence, label=finding.verdict.capitalize(), verdict=finding.verdict)


def _cases(cases: Sequence[Finding]) -> Iterator[Block]:
    """A full grid of cases with one verdict is given by its axes."""
    axes = {name: list(dict.fromkeys(case.parameters.get(name, "") for case in cases)) for name in cases[0].parameters}
    is_grid = math.prod(map(len, axes.values())) == len(cases) and all(
        case.parameters.keys() == axes.keys() for case in cases
    )
    if is_grid and len({case.verdict for case in cases}) == 1 and not any(case.unknowns for case in cases):
        lines = (f"{name} = {', '.join(axis)}" for name, axis in axes.items())
        yield Block(
            [words(f"{cases[0].verdict.capitalize()} in all {len(cases)}: "), *formulas(lines, "; "), words(".")]
        )
        return
    lines = []
    for case in cases:
        outcome = (
            f": {case.verdict}" + f" to {case.digits} digits" * bool(case.digits) + ", with " * bool(case.unknowns)
        )
        lines.append([words("At "), *setting(case.parameters), words(outcome), *formulas(values(case)), words(". ")])
    yield from map(Block, lines if len(cases) <= _LISTED_CASES else [[part for line in lines for part in line]])


class Writer:
    """Writes entries in the order of reading, and refers back to a setting or a derivation that it has given."""

    def __init__(self) -> None:
        self._shown: dict[Hashable, Link] = {}

    def entry(self, result: Result, link: Link, notation: Mapping[str, str], *, built_in: bool) -> Entry:
        blocks = list(self._blocks(result, link, built_in))
        # Of the papers' many claims, only a remainder that misbehaves is worth a picture.
        plot = remainder_plot(result) if result.verdict != Verdict.HOLDS or not built_in else None
        return Entry(result, link, notation_of(result, notation), blocks, plot)

    def _earlier(self, key: Hashable, link: Link) -> Link | None:
        found = self._shown.get(key)
        self._shown.setdefault(key, link)
        return found

    def _blocks(self, result: Result, link: Link, built_in: bool) -> Iterator[Block]:
        printed, correction = result.printed, result.correction
        yield Block(formulas=result.statements, label="As printed" if built_in and correction else "Statement")
        needed = definitions(result, result.statements)
        if sentence := self._where(result, needed, link):
            yield Block(sentence)
        if result.note:
            yield Block(spans(result.note, unmarked=built_in), label="Note")
        if steps := system(result):
            earlier = self._earlier(steps, link)
            yield from _labelled(
                "Setting", [Block([words("As under "), earlier, words(".")])] if earlier else system_blocks(steps)
            )
        yield from self._finding(result, printed, result.statements, link)
        if correction:
            why = spans(correction.why, unmarked=built_in)
            label = "Correction" if correction.statements else "Withdrawn"
            yield Block(why, correction.statements, label, Verdict.CORRECTED)
            if more := [d for d in definitions(result, correction.statements) if d not in needed]:
                yield Block([words("where "), *formulas(more), words(".")])
            if correction.finding:
                yield from self._finding(result, correction.finding, correction.statements, link)
        if result.cases:
            yield from _labelled("Cases", _cases(result.cases))
        yield from _labelled("Constant", map(_constant, result.constants))
        if result.verdict not in (Verdict.CORRECTED, printed.verdict) or (
            correction and result.verdict != Verdict.CORRECTED
        ):
            yield Block(own_words(result.reason), label="In all", verdict=result.verdict)

    def _where(self, result: Result, needed: list[str], link: Link) -> Sentence:
        sentence = conditions(result)
        if needed:
            earlier = self._earlier(tuple(needed), link) if len("".join(needed)) > _SHORT_DEFINITIONS else None
            names = formulas(formula.partition("=")[0].strip() for formula in needed)
            sentence += [words("; " * bool(sentence) + ("with " if earlier else "where "))]
            sentence += [*names, words(" as under "), earlier] if earlier else formulas(needed)
        return [*sentence, words(".")] if sentence else []

    def _finding(self, result: Result, finding: Finding, statements: Sequence[str], link: Link) -> Iterator[Block]:
        details = list(_outcome(result, finding))
        # Only claims about one orbit share their expansion and their fit.
        steps = system(result) if result.kind == "asymptotic" else ()
        orbit = (steps, tuple(finding.parameters.items())) if steps else None
        for label, shown in (("Derivation", finding.derivation), ("Evidence", finding.evidence)):
            shown = tuple(step for step in shown if (step.text, step.formula) != ("To prove:", *statements))
            details += _labelled(label, self._unsaid(shown, orbit, link) if orbit else map(_step, shown))
        yield _verdict(finding)
        if details and not all(f"{name} = " in finding.reason for name in finding.parameters):
            yield Block([words("Shown at "), *setting(finding.parameters), words(".")])
        yield from details

    def _unsaid(self, steps: Sequence[Step], orbit: Hashable, link: Link) -> Iterator[Block]:
        """The steps that have not been given yet. A remark goes with the formula before it, whatever its digits."""
        sources: dict[Link, None] = {}
        fresh, formula = [], ""
        for step in steps:
            formula = step.formula or formula
            key = (orbit, formula, step.text if step.formula else re.sub(r"\d", "", step.text))
            if earlier := formula and self._earlier(key, link):
                sources[earlier] = None
            else:
                fresh.append(step)
        sources.pop(link, None)
        if sources and (fresh or not self._earlier((orbit, tuple(steps), link), link)):
            yield Block([words("In part as under " if fresh else "As under "), *joined(sources), words(".")])
        yield from map(_step, fresh)


def _outcome(result: Result, finding: Finding) -> Iterator[Block]:
    if finding.unknowns and not any(case.unknowns for case in result.cases):
        yield Block(formulas=values(finding), label="Unknowns")
    if finding.witness:
        yield replace(_step(finding.witness), label="Witness")
    is_replaced = finding is result.printed and result.correction and result.correction.statements
    if finding.suggestion and not is_replaced:
        yield Block(formulas=[finding.suggestion], label="Suggestion")
        if finding.suggestion_unknowns:
            yield Block([words("for some "), *formulas(finding.suggestion_unknowns), words(".")])
        if finding.good_from:
            yield Block([words("It is good to 1% from depth "), Span(finding.good_from, True), words(".")])


def _step(step: Step) -> Block:
    return Block(own_words(step.text), [step.formula] * bool(step.formula))


def _constant(constant: FittedConstant) -> Block:
    verdict = "agrees" if constant.agrees else "disagrees"
    at = [words(" at "), *setting(constant.parameters)] if constant.parameters else []
    sentence = [
        Span(f"{constant.limit_of} -> {constant.predicted}", True),
        *at,
        words(f". A blind fit to {constant.digits} digits {verdict}:"),
    ]
    return Block(sentence, [constant.fitted])
