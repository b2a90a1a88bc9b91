"""Sort the entries of `equations`, once they are in the claim language, by what each clause says."""

import itertools
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from derivations.claims.equations.discovery import defined_function
from derivations.claims.relations import RELATION, refuse_shared_bounds, split_outside_brackets
from derivations.common.errors import InputError
from derivations.formulas.latex_reader import Vocabulary
from derivations.formulas.latex_reader.vocabulary import Look

JOINT = r"[,;]|\s(?:and|with|where|(?:if|for|when)(?: all| every| each| any)?)\s"
# How far below 0 a case such as n <= 1 may give first values.
_FARTHEST_CASE = 99
_NUMBER = r"-?\d+(?:\.\d+)?"


def without_opening_words(text: str) -> str:
    """Drop the Let that opens a sentence, and put its For in lower case."""
    text = re.sub(r"(^|;)\s*(?:[Ll]et|Define|Suppose|Assume|Set)(?: that)?\s+(?=[\w$\\])", r"\1 ", text)
    return re.sub(r"(^|;)\s*For\s", r"\1 for ", text).strip()


def without_last_dots(text: str) -> str:
    """Drop the dots of `a_1 = 2, ...`. They stand for the later terms, which the recurrence gives."""
    first_value = r"[A-Za-z](?:_\d|_\{\d+\}|\(\d+\)|\[\d+\])\s*=\s*-?\d+(?:[./]\d+)?"
    return re.sub(rf"({first_value})\s*,(?:\s|\\[ ,;])*(?:\.\.\.|…|\\[lc]?dots[bc]?)(?=[\s.$]*(?:;|$))", r"\1", text)


def words_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])[A-Za-z]\w*", text))


@dataclass
class Clauses:
    """Each rule comes with the lowest index for which it is stated, if any. `shown` has the clauses for a reader."""

    vocabulary: Vocabulary
    rules: list[tuple[str, int | None]] = field(default_factory=list)
    first_values: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    ranges: list[str] = field(default_factory=list)
    # Equations with one name on the left.
    named: dict[str, str] = field(default_factory=dict)
    functions: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    shown: list[str] = field(default_factory=list)
    # The times from which an ODE is stated.
    times: list[float] = field(default_factory=list)
    # A bound that stands alone, and the last one that opened a sentence.
    _lowest_of_all: int | None = None
    _lowest_of_later: int | None = None

    def add_entry(self, text: str) -> None:
        refuse_shared_bounds(text)
        text = re.sub(
            r"\s\(([^()]*[<>][^()]*)\)(?=\s*(?:$|[;,]))", r" if \1", " " + re.sub(r"(?<!\.)\.$", "", text.rstrip())
        )
        for sentence in split_outside_brackets(text, ";")[::2]:
            self._add_sentence(sentence)

    def _add_sentence(self, text: str) -> None:
        """A bound on the index is about the rules before it, or else those after it, or else all."""
        parts = split_outside_brackets(f" {text}", JOINT)
        rules_before, is_condition = len(self.rules), False
        has_bound = False
        opening: int | None = None
        for joint, clause in zip(["", *map(str.strip, parts[1::2])], parts[::2], strict=True):
            is_condition = joint.startswith(("if", "for", "when")) or (is_condition and joint in ("and", ","))
            clause = re.sub(rf"^integers? (?={self.vocabulary.index}\b)", "", clause)
            if not clause:
                continue
            if clause == self.vocabulary.index:
                is_condition = False
            elif (lowest := self._lowest_index(clause)) is not None:
                if self.vocabulary.continuous:
                    self.times.append(lowest)
                elif opening not in (None, lowest):
                    raise InputError(f"'{clause}' is a second bound on the same equations. Put ; between the sentences")
                elif len(self.rules) == rules_before:
                    opening = int(lowest)
                else:
                    self._state_from(int(lowest), rules_before)
                    has_bound = True
                rules_before, is_condition = len(self.rules), False
            elif is_condition and (self._moves(clause) or not re.search("[<>]", clause)):
                raise InputError(f"'{clause}' makes the equation one of several cases. Write them with piecewise(...)")
            else:
                self._add(clause)
        if opening is not None and len(self.rules) > rules_before:
            self._state_from(opening, rules_before)
            self._lowest_of_later = opening
        elif opening is not None and has_bound:
            raise InputError("it has a second bound on the same equations. Keep one")
        elif opening is not None:
            if self._lowest_of_all not in (None, opening):
                raise InputError("two bounds on the index stand alone. Put each after its own equation")
            self._lowest_of_all = opening

    def _state_from(self, lowest: int, rules_before: int) -> None:
        stated = [rule for rule, _ in self.rules[rules_before:]]
        self.rules[rules_before:] = [(rule, lowest) for rule in stated]
        for rule in stated:
            self.shown[self.shown.index(rule)] = f"{rule} if {self.vocabulary.index} >= {lowest}"

    def stated_rules(self) -> list[tuple[str, int | None]]:
        own = {lowest for _, lowest in self.rules}
        if self._lowest_of_all is not None and own.isdisjoint({None, self._lowest_of_all}):
            raise InputError("a bound on the index stands alone, and each equation has another. Remove one")
        return [(rule, self._lowest_of_all if lowest is None else lowest) for rule, lowest in self.rules]

    def _lowest_index(self, clause: str) -> float | None:
        index, clause = self.vocabulary.index, clause.replace(" ", "")
        if found := re.fullmatch(rf"{index}(>=?)({_NUMBER})", clause):
            sign, bound = found[1], float(found[2])
        elif found := re.fullmatch(rf"({_NUMBER})(<=?){index}", clause):
            sign, bound = found[2], float(found[1])
        else:
            return None
        if not math.isfinite(bound):
            raise InputError("the lowest index is past the limit")
        if self.vocabulary.continuous:
            return bound
        return math.ceil(bound) if "=" in sign else math.floor(bound) + 1

    def _moves(self, text: str) -> bool:
        return not words_in(text).isdisjoint({self.vocabulary.index, *self.vocabulary.sequences})

    def _add(self, clause: str) -> None:
        parts = split_outside_brackets(clause.replace(":=", "="), RELATION)
        sides, signs = parts[::2], {sign.replace("==", "=") for sign in parts[1::2]}
        if not signs or not all(sides):
            raise InputError(f"'{clause}' is no equation. Write one as x(n + 1) = ..., and decimals with a point")
        if "=" not in signs:
            self.add_inequality(clause)
            return
        if signs != {"="}:
            raise InputError(f"'{clause}' is both an equation and an inequality. Make them two entries")
        clause = " = ".join(sides)
        function = defined_function(clause, self.vocabulary.index)
        if all(re.fullmatch(r"\w+'*[(\[][-\d./ ]+[)\]]", side) for side in sides[:-1]):
            if sides[-1] in sides[:-1]:
                raise InputError(
                    f"both sides name the first value {sides[-1]}. Put a range in place of this equation, "
                    f"as in {sides[-1]} > 0, or use another letter, as in {sides[-1]} = c with c > 0"
                )
            self.first_values += [f"{side} = {sides[-1]}" for side in sides[:-1]]
        elif all(side.isidentifier() and side not in self.vocabulary.sequences for side in sides[:-1]):
            for name in sides[:-1]:
                self._define(self.named, name, sides[-1])
            return
        elif len(sides) > 2:
            raise InputError(f"'{clause}' is a chain. Keep its first side and one other")
        elif function and function[0] in self.vocabulary.functions:
            self._define(self.functions, function[0], (function[1], sides[1]))
        else:
            self.rules.append((clause, self._lowest_of_later))
        self.shown.append(clause)

    @staticmethod
    def _define(known: dict[str, str] | dict[str, tuple[list[str], str]], name: str, meaning: object) -> None:
        if name in known:
            raise InputError(f"{name} is defined twice. Remove one")
        known[name] = meaning  # type: ignore[assignment]

    def add_inequality(self, clause: str) -> None:
        """One about first values, such as 0 < x(0) < 1, makes each of them a parameter with a range."""

        def as_parameter(found: re.Match[str]) -> str:
            if found[1] not in self.vocabulary.sequences:
                return found[0]
            name = "_".join([found[1], *["prime"] * len(found[2]), found[3]])
            self._start_from(found[0], name)
            return name

        if self.vocabulary.index not in words_in(clause):
            clause = re.sub(r"\b([A-Za-z]\w*)('*)[(\[](\d+)[)\]]", as_parameter, clause)
        if not self._moves(clause):
            self.ranges.append(clause)
        elif words_in(clause).isdisjoint(self.vocabulary.sequences):
            raise InputError(
                f"'{clause}' ends the recursion. Give only the lowest index, as in {self.vocabulary.index} >= 1"
            )
        else:
            self.conditions.append(clause)
            self.shown.append(clause)

    def _start_from(self, node: str, parameter: str) -> None:
        if (equation := f"{node} = {parameter}") not in self.first_values:
            self.first_values.append(equation)
            self.shown.append(equation)

    def refuse_rules_of_functions(self) -> None:
        """Beside x(n + 1) = ..., the equation x(w) = 1 is meant as a value of the sequence, and defines no function."""
        for name, (variables, text) in self.functions.items():
            starts_rule = rf"{name}'*(\({self.vocabulary.index}\b[^()]*\))? = "
            if any(re.match(starts_rule, rule) for rule, _ in self.rules):
                raise InputError(
                    f"in '{name}({', '.join(variables)}) = {text}', a first value must stand at a number, "
                    f"as in {name}(0) = {text}. A function needs a name of its own"
                )

    def refuse_ranges_of_functions(self) -> None:
        """In f(u) = log(u) for u > 0, u is no parameter, and nothing would hold the terms to that range."""
        formulas = [*(rule for rule, _ in self.rules), *self.first_values, *self.named.values()]
        parameters = words_in(" ".join(formulas)).union(
            *(words_in(text).difference(variables) for variables, text in self.functions.values())
        )
        for name, (variables, _) in self.functions.items():
            for text in self.ranges:
                if words_in(text).intersection(variables) - parameters:
                    raise InputError(
                        f"the terms cannot be held to '{text}', where {name} is defined. "
                        "Remove it, or write the cases with piecewise(...)"
                    )

    def adopt_first_values(self, parameters: Iterable[str]) -> None:
        """Take the first values that are not written as such: a parameter such as x_0, and a case for n = 0.

        Beside other first values of x, a constant x0 is one too if no formula uses it.
        """
        started = {re.split(r"['(\[]", equation)[0] for equation in self.first_values}
        formulas = [*self.shown, *self.named.values()]
        unused = self.named.keys() - {word for formula in formulas for word in words_in(formula)}
        for parameter in parameters:
            letter, subscript, marks = Look.of(parameter)
            is_term = letter in self.vocabulary.sequences and subscript.isdigit() and not marks
            if is_term and (letter not in started or parameter in unused):
                self._start_from(self.vocabulary.term(letter, subscript), parameter)
        started = {re.split(r"['(\[]", equation)[0] for equation in self.first_values}
        self.rules = [self._without_first_cases(rule, lowest, started) for rule, lowest in self.rules]

    def check_first_time(self, typed: str, parameters: Iterable[str]) -> None:
        """In an ODE, y_0 is y(0). Beside a t_0 it is meant as y(t_0). `typed` is the text before it was read."""
        start = Look(self.vocabulary.index, "0")
        times = [name for name in parameters if Look.of(name) == start and self.named.get(name) != "0"]
        for x in sorted(self.vocabulary.sequences) if times and self.vocabulary.continuous else ():
            if re.search(rf"(?<![A-Za-z]){x}(_?\{{?0|₀)", typed):
                raise InputError(
                    f"{x}_0 could be the value at 0 or at {times[0]}. Write the time as a number, as in {x}(1/2) = ..."
                )

    def _without_first_cases(self, rule: str, lowest: int | None, started: set[str]) -> tuple[str, int | None]:
        """Split x(n) = piecewise(1, n = 0, n*x(n - 1)) into first values and a rule, if x has no others."""
        index = self.vocabulary.index
        found = re.fullmatch(rf"((\w+)[(\[]{index}[)\]]) = piecewise\((.*)\)", rule)
        if not found or found[2] in started or found[2] not in words_in(found[3]) or self.vocabulary.continuous:
            return rule, lowest
        parts = split_outside_brackets(found[3], ",")[::2]
        # The first index, if one is stated, the last and the value of each case that gives first values.
        cases: list[tuple[int | None, int, str]] = []
        others = []
        for value, condition in itertools.zip_longest(parts[::2], parts[1::2], fillvalue=""):
            ends = self._first_indices(condition)
            if ends and (ends[0] == ends[1] or found[2] not in words_in(value)):
                cases.append((*ends, value))
            else:
                others.append((value, condition))
        if not cases or len(others) != 1:
            return rule, lowest
        value, condition = others[0]
        if (bound := self._lowest_index(condition) if condition else max(last for _, last, _ in cases) + 1) is None:
            return rule, lowest
        lags = map(int, re.findall(rf"\b{found[2]}[(\[]{index} ?- ?(\d\d?)[)\]]", value))
        start = min(1, max(-_FARTHEST_CASE, int(bound) - max(lags, default=1)))
        values = {
            at: re.sub(rf"\b{index}\b", str(at) if at >= 0 else f"({at})", own)
            for first, last, own in reversed(cases)
            for at in range(start if first is None else first, last + 1)
        }
        firsts = [f"{self.vocabulary.term(found[2], str(at))} = {values[at]}" for at in sorted(values)]
        self.first_values += firsts
        self.shown += firsts if any(first is None for first, _, _ in cases) else []
        return f"{found[1]} = {value}", int(bound)

    def _first_indices(self, condition: str) -> tuple[int | None, int] | None:
        """Return the ends of n = 0, 0 <= n < 2 or n <= 1."""
        index, condition = self.vocabulary.index, condition.replace(" ", "")
        if place := re.fullmatch(rf"{index}==?(-?\d{{1,9}})", condition):
            return int(place[1]), int(place[1])
        if span := re.fullmatch(rf"(?:(-?\d\d?)<(=?))?{index}<(=?)(-?\d\d?)", condition):
            return int(span[1]) + (not span[2]) if span[1] else None, int(span[4]) - (not span[3])
        return None

    def constants(self, others: Iterable[str]) -> dict[str, str]:
        """Return the named equations that do not change with the index. `others` are further names that may."""
        moving = set(others)
        for _ in self.named:
            moving |= {name for name, text in self.named.items() if self._moves(text) or words_in(text) & moving}
        return {name: text for name, text in self.named.items() if name not in moving}
