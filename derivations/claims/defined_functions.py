"""Equations that only define functions, such as f(x) = x^2. A claim about them is a claim about a plain formula.

They have no lag and no first value, so nothing in them says that their variable is whole: see `open_letters`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from derivations.claims.domains import read_given, real_names
from derivations.claims.equation_tables import separate_entries, with_function
from derivations.claims.equations.clauses import JOINT, words_in
from derivations.claims.equations.discovery import closed_up, ends_a_sum, function_heads, given_names_in
from derivations.claims.equations.terms import differentiated
from derivations.claims.function_ranges import keeps_within
from derivations.claims.kinds import ClaimKind
from derivations.claims.model import Recursion
from derivations.claims.new_names import with_shared_bounds
from derivations.claims.operators import with_operators
from derivations.claims.readings import STATEMENT_KEYS, declared_in, vocabulary_of
from derivations.claims.relations import RELATION, Link, refuse_shared_bounds, split_outside_brackets
from derivations.claims.settings import Setting, in_dependency_order
from derivations.claims.tables import TomlTable
from derivations.common.errors import InputError
from derivations.formulas.functions import CONSTANTS
from derivations.formulas.latex_reader import is_latex
from derivations.formulas.latex_reader.lists import with_whole_ranges
from derivations.formulas.parser import Scope, read, read_scalar, reading_of
from derivations.formulas.spelling import COUNTING_NAMES, plain
from derivations.formulas.syntax import names_in
from derivations.formulas.tree import Formula

_HEAD = re.compile(r"([A-Za-z]\w*)\(([A-Za-z]\w*(?:, ?[A-Za-z]\w*)*)\)")


@dataclass
class DefinedFunctions:
    """`bodies` has each function's variables and formula. `named` and `ranges` are the equations' other clauses."""

    table: TomlTable
    bodies: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    named: dict[str, str] = field(default_factory=dict)
    ranges: list[str] = field(default_factory=list)
    # Clauses such as `x real`, which bound nothing.
    sets: list[str] = field(default_factory=list)
    # The ranges that are about a function's variable, each with that function.
    domains: list[tuple[str, str]] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    # The same equations as a recursion, if they could be one.
    as_sequences: tuple[Recursion, Setting] | None = None

    @property
    def variables(self) -> list[str]:
        return [*dict.fromkeys(x for variables, _ in self.bodies.values() for x in variables)]

    @property
    def letters(self) -> dict[str, str]:
        """The functions that could be sequences, each with its one variable: a counting letter or the end of a sum."""
        real = real_names([*self.ranges, *self.sets])
        return {
            name: own[0]
            for name, (own, text) in self.bodies.items()
            if len(own) == 1 and own[0] not in real and (own[0] in COUNTING_NAMES or ends_a_sum(own[0], plain(text)))
        }

    def has_whole_index(self, k: str, claim: TomlTable) -> bool:
        """Whether k is n, a script or the end of a sum, or is declared whole."""
        if re.search(rf"\breal {k}\b|\b{k} (real|in R)", self._text_with(claim)):
            return False
        return k == "n" or self.is_typed_whole(k, claim) or any(ends_a_sum(k, own) for _, own in self.bodies.values())

    def is_typed_whole(self, k: str, claim: TomlTable) -> bool:
        """Whether the claim has a term with a script, such as a_k, or k is declared whole."""
        letter = r"(\\ell|l)" if k == "l" else k
        script = rf"(?<![A-Za-z])({'|'.join(self.letters)})(\[|(_|\^\{{\()\{{?{letter}(?![A-Za-z]))"
        declaration = rf"\binteger[s }}]+{letter}\b|\b{letter} ?\\in ?\\mathbb ?\{{?[NZ]"
        return bool(re.search(f"{script}|{declaration}", self._text_with(claim)))

    def _text_with(self, claim: TomlTable) -> str:
        texts = [*_statement_texts(claim), *claim.texts("statement"), *claim.texts("given"), *self.ranges]
        return with_whole_ranges("; ".join(texts), "")

    def merged_into(self, claim: TomlTable) -> TomlTable:
        """Return the claim with what the equations and their table declare, in place of its `of`."""
        parameters, lines = (self.table.named(key).entries for key in ("parameters", "define"))
        if twice := self.named.keys() & {*parameters, *lines}:
            raise self.table.error(f"'{min(twice)}' is declared twice. Remove one", "equations")
        constants = {key: text for key, text in self.named.items() if declared_in(text) <= {*parameters}}
        lines |= {key: text for key, text in self.named.items() if key not in constants}
        return claim.with_entries(
            of=None,
            given=[*self.table.texts("given"), *self.ranges, *claim.texts("given")] or None,
            parameters=parameters | constants | claim.named("parameters").entries or None,
            define=lines | claim.named("define").entries or None,
            network=claim.entries.get("network", self.table.entries.get("network")),
        )

    def added_to(self, scope: Scope, claim: TomlTable) -> tuple[Scope, set[str]]:
        """Return the scope with the functions, and the names in them that the claim has yet to declare."""
        define, constants = claim.named("define"), CONSTANTS.keys() - claim.named("parameters").entries.keys()
        texts = {name: text for name, (_, text) in self.bodies.items()}
        lines = {name: define.text(name) for name in define.entries}
        for _ in lines:
            texts |= {name: text for name, text in lines.items() if name in words_in(" ".join(texts.values()))}
        with self.table.blaming("equations"):
            names = {name for text in texts.values() for name in names_in(text)} - {*texts, *constants, *scope.names}
        inner = with_operators(scope.declaring(*names), None, (), real_names(claim.texts("given")))
        for name in in_dependency_order(self.table, {name: words_in(text) for name, text in texts.items()}):
            with self.table.blaming("equations", texts[name]):
                if name in self.bodies:
                    free = [x for x in self.bodies[name][0] if x not in (*lines, *claim.named("parameters").entries)]
                    inner = with_function(inner, name, *self.bodies[name], free)
                else:
                    inner = inner.with_names({name: read_scalar(texts[name], inner)})
        functions = {name: inner.functions[name] for name in self.bodies}
        values = (functions[name](*[CONSTANTS["pi"]] * len(own)) for name, (own, _) in self.bodies.items())
        return scope.with_functions(functions), names & {name for value in values for name in value.names}

    def without_inner_lines(self, claim: TomlTable) -> TomlTable:
        """Drop the abbreviations that only the functions use, since the claim need not have their variables."""
        lines, used = claim.named("define").entries, _words_beside_lines(claim)
        kept = {name: text for name, text in lines.items() if name not in self.named or name in used}
        for _ in lines:
            kept |= {name: text for name, text in lines.items() if name in words_in(" ".join(map(str, kept.values())))}
        inner = {name for name, text in lines.items() if name not in kept and words_in(str(text)) & {*self.variables}}
        return claim.with_entries(define=kept or None) if inner else claim

    def free_variables(self, claim: TomlTable, scope: Scope) -> list[str]:
        """Return the functions' variables that the claim has, and that nothing declares."""
        texts, lines = _statement_texts(claim), claim.named("define").entries
        for _ in lines:
            texts += [str(text) for name, text in lines.items() if name in words_in(plain(" ".join(texts)))]
        words, declared = words_in(plain(" ".join(texts))), vocabulary_of(claim, scope).names
        return [x for x in self.variables if x in words and x not in declared and not self._may_be_value(x, words)]

    def _may_be_value(self, name: str, words: set[str]) -> bool:
        """Beside z(y) and y(x), a bare y could be y(x), unless the claim has z and no x."""
        owners = (f for f, (variables, _) in self.bodies.items() if name in variables)
        return name in self.bodies and (words.isdisjoint(owners) or not words.isdisjoint(self.bodies[name][0]))

    def refuse_differentials(self, claim: TomlTable) -> None:
        """Name the remedy for df/dx, in a claim that could not be read."""
        text = " ".join(text for key in STATEMENT_KEYS for text in claim.texts(key))
        d = r"\bd(\^\d)? ?"
        for f, (variables, _) in self.bodies.items():
            if re.search(rf"{d}{f}(\(\w+\))? ?/ ?d|{d}/ ?d\S+ \(?{f}\b|\{{{d}{f}\}}", text):
                term = f"{f}({', '.join(variables)})"
                raise claim.error(f"write a derivative of {f} as diff({term}, {variables[0]}), or with a prime")

    def _refuse_derivatives_at_points(self, claim: TomlTable, text: str) -> None:
        """d/dx f(1) is 0 as it is written, and is meant as f'(1)."""
        for f, point, x in re.findall(r"\bdiff\((\w+)'*\(((?:[^()]|\([^()]*\))*)\), ?(\w+)", text):
            is_fixed = words_in(point).isdisjoint({x, *claim.named("define").entries})
            if is_fixed and f in self.bodies and x in self.bodies[f][0]:
                raise claim.error(
                    f"{f}({point}) does not change with {x}. Write the value of a derivative at a point with a prime, "
                    f"or as at(diff(..., {x}), {x}, ...)"
                )

    def check_use(self, claim: TomlTable, scope: Scope, open_names: set[str], conditions: Sequence[Link]) -> None:
        """The claim must declare the functions' parameters, and keep to any range that a definition states."""
        for name in sorted(open_names):
            with self.table.blaming("equations"):
                read(name, scope)
        texts = _statement_texts(claim)
        texts += map(str, claim.named("define").entries.values())
        for _ in self.bodies:
            texts += [text for name, (_, text) in self.bodies.items() if name in words_in(" ".join(texts))]
        used = plain(" ".join(texts))
        self._refuse_derivatives_at_points(claim, used)
        ranges = {
            bound: [link.formula for link in read_given(re.sub(r"^(integer|real)s? ", "", bound), scope)]
            for _, bound in self.domains
        }
        stated = [link.formula for link in conditions if not any(link.formula in own for own in ranges.values())]
        for name, bound in self.domains:
            variables = self.bodies[name][0]
            if re.search(rf"\b{name}'*\((?!{', ?'.join(variables)}\))", used):
                fault = "is used at another argument"
            elif name not in words_in(used) and words_in(used) & {*variables}:
                fault = "the claim does not use it"
            elif not all(keeps_within(name, x, ranges[bound], stated, used, scope) for x in variables):
                fault = "the claim reaches further"
            else:
                continue
            raise claim.error(f"{name} is defined for {bound}, and {fault}. Move the range to the statement")


def _words_beside_lines(claim: TomlTable) -> set[str]:
    values = map(str, claim.named("parameters").entries.values())
    return words_in(plain(" ".join([*_statement_texts(claim), *claim.texts("given"), *claim.texts("as"), *values])))


def _statement_texts(claim: TomlTable) -> list[str]:
    return [text for own in (claim, claim.table("erratum")) for kind in ClaimKind for text in own.texts(kind)]


def with_derivatives_taken(formula: Formula) -> Formula:
    """An expansion needs f'(x) as a plain formula. One with corners stays as it is."""
    try:
        taken = formula.rewritten("diff", lambda node: differentiated(*node.parts))
    except InputError:
        return formula
    return taken.rewritten("at", lambda node: node.parts[0].substituted({node.parts[1].label: node.parts[2]}))


def with_slopes_taken(scope: Scope) -> Scope:
    """The same for a value such as f'(0), in a claim whose terms the scope turns into variables."""

    def resolve(formula: Formula) -> Formula:
        taken = formula.rewritten(
            "at", lambda node: node if node.parts[0].has("term") else with_derivatives_taken(node)
        )
        return scope.resolve(taken) if scope.resolve else taken

    return replace(scope, resolve=resolve)


def _is_term(name: str, formula: str) -> bool:
    """As in a_n = f(1/n), or x_dot = f(x)."""
    script = name.rpartition("_")[2] if "_" in name else None
    return script in ("dot", "ddot", "prime") or script in re.findall("[A-Za-z]+", formula)


def defined_functions(table: TomlTable, scope: Scope) -> DefinedFunctions | None:
    """Return what a [recursion.NAME] table defines, or None if it has any other equation."""
    if any(key in table for key in ("index", "start", "step", "flow", "measure")):
        return None
    with table.blaming("equations"):
        texts = separate_entries(table.texts("equations"))
        heads = {name: variables for text in texts for name, variables in function_heads(text)}
    if not heads:
        return None
    try:
        declared = vocabulary_of(table, scope)
        names = {*declared.names, *(x for own in heads.values() for x in own)}.union(*map(given_names_in, texts))
        vocabulary = replace(
            declared,
            names=names - heads.keys(),
            functions={*declared.functions, *heads},
            defined={**declared.defined, **{name: tuple(own) for name, own in heads.items()}},
        )
        readings = [
            reading_of(with_whole_ranges(text if is_latex(text) else closed_up(text), ""), vocabulary, as_printed=True)
            for text in texts
        ]
    except InputError:
        return None  # they may have terms, and the reader of recursions names the fault if they do not
    found, repeated = DefinedFunctions(table), []
    for clause in _clauses(readings):
        parts = split_outside_brackets(clause, RELATION)
        head = _HEAD.fullmatch(parts[0])
        if parts[1::2] == ["="] and head and head[1] in heads and head[1] not in words_in(parts[2]):
            repeated += [head[1]] * (head[1] in found.bodies)
            found.bodies[head[1]] = re.split(", ?", head[2]), parts[2]
        elif parts[1::2] == ["="] and parts[0].isidentifier() and parts[0] not in found.variables:
            if _is_term(parts[0], parts[2]):
                return None
            repeated += [parts[0]] * (parts[0] in found.named)
            found.named[parts[0]] = parts[2]
        elif "=" in parts or words_in(clause) & heads.keys():
            return None
        elif re.sub(r"^real | real$| in R$", "", clause) in found.variables:
            found.sets.append(clause)
            continue
        else:
            found.ranges.append(clause)
            owners = [name for name in (*reversed(found.bodies), *heads) if declared_in(clause) & {*heads[name]}]
            found.domains += [(name, clause) for name in owners[:1]]
        found.shown.append(clause)
    with table.blaming("equations"):
        if repeated and not found.letters:
            raise InputError(f"{repeated[0]} is defined twice. Remove one, or write the cases with piecewise(...)")
        refuse_shared_bounds("; ".join(readings))
    return found if found.bodies.keys() == heads.keys() and not repeated else None


def _clauses(readings: Sequence[str]) -> Iterator[str]:
    for text in readings:
        text = re.sub(r"\s\(([^()]*[<>][^()]*)\)(?=\s*(?:$|[;,]))", r", \1", text.replace(":=", "=").removesuffix("."))
        parts = split_outside_brackets(f" {text}", JOINT)
        yield from (clause for _, clause in with_shared_bounds([";", *parts]) if clause)
