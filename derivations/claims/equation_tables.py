"""Read a [recursion.NAME] table that has `equations`."""

import itertools
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial

import sympy as sp

from derivations import limits
from derivations.claims.equations.assembly import Assembly, TermEquation
from derivations.claims.equations.clauses import (
    Clauses,
    without_last_dots,
    without_opening_words,
    words_in,
)
from derivations.claims.equations.discovery import discovered, refuse_real_index
from derivations.claims.equations.first_terms import FirstSlopes, FirstTerms
from derivations.claims.equations.flows import FlowSystem
from derivations.claims.equations.named_times import without_named_times
from derivations.claims.equations.signs import Ends, KnownRanges, ends_of
from derivations.claims.equations.system import TermSystem
from derivations.claims.equations.terms import differentiated, term_at
from derivations.claims.equations.uniqueness import check_one_solution
from derivations.claims.model import Recursion
from derivations.claims.ranges import declared_ranges, with_ranges
from derivations.claims.readings import declared_in, vocabulary_of, with_readings
from derivations.claims.relations import read_conditions, refuse_shared_bounds, split_outside_brackets
from derivations.claims.settings import Setting, in_dependency_order
from derivations.claims.tables import TomlTable
from derivations.common.errors import InputError
from derivations.formulas import tree
from derivations.formulas.derived import from_sympy
from derivations.formulas.latex_reader import Vocabulary, is_latex
from derivations.formulas.latex_reader.lists import with_lowest_index
from derivations.formulas.parser import Definition, Scope, is_real_and_finite, read_scalar, reading_of
from derivations.formulas.symbolic import symbol, symbolic
from derivations.formulas.tree import Formula

_MOST_EQUATIONS = 60
_NEW_EQUATION = r"(?<=[\w)\]]) *\r?\n *(?=[A-Za-z][^\n<>]*=)"
_ACCUMULATING = ("sum", "product", "integral")


def read_equations(name: str, table: TomlTable, scope: Scope) -> tuple[Recursion, Setting]:
    if replaced := next((key for key in ("index", "start", "step", "flow") if key in table), None):
        raise table.error(f"equations stands in place of {replaced}. Write the first values as equations: x(0) = 1")
    setting = Setting(scope).with_networks(table)
    # In a range, x_0 is a parameter and no term.
    of_parameters, of_terms = _ranges(table)
    own = table.with_entries(given=of_parameters)
    given = own.each("given", partial(reading_of, vocabulary=vocabulary_of(own, setting.scope)))
    with table.blaming("given"):
        refuse_shared_bounds("; ".join(f"for {text}" for text in (*given, *of_terms)))
    table = table.with_entries(given=[*given, *of_terms])
    with table.blaming("equations"):
        clauses, brackets = _clauses(table, setting.scope)
    vocabulary, measured = clauses.vocabulary, table.named("measure").entries
    index, defined = vocabulary.index, table.named("define").entries
    sequences = [x for x in _in_order(table, vocabulary.sequences) if x not in defined]
    terms = {x: term_at(x, index) for x in (*sequences, *measured)}
    scope = replace(setting.scope, index=index, continuous=vocabulary.continuous, sequences=terms, as_printed=True)
    scope = replace(scope, raised=frozenset(vocabulary.raised or ()))
    # So that the readers know the functions. Each gets its meaning once the parameters are declared.
    known = replace(scope, sequences=dict.fromkeys(vocabulary.sequences, tree.ZERO) | terms)
    heads = {f: Definition(vocabulary.defined.get(f, ()), tree.call) for f in clauses.functions}
    table, readings = with_readings(table, known.with_functions(heads))
    table = _with_declarations(table, clauses)

    setting, relations = declared_ranges(table.with_entries(given=_ranges(table)[0]), replace(setting, scope=scope))
    with table.blaming("given"):
        setting = with_ranges(setting, relations)
    setting = setting.declare(table, "equations", [index, *terms]).with_parameters(table)
    # A bare x is x(n).
    scope = _with_functions(table, clauses, _with_calculus(setting.scope.with_names(terms)))
    setting = replace(setting, scope=scope).with_definitions(table, skip=measured)
    _check_constants(table, clauses.ranges, table.named("parameters").entries, setting)
    _check_constants(table, given, clauses.constants(defined), setting)
    scope = setting.scope
    definitions = {key: scope.names[key] for key, _ in setting.definitions if index in scope.names[key].names}
    scope = replace(scope, sequences={**terms, **definitions})

    kind = FlowSystem if vocabulary.continuous else TermSystem
    system = kind(index, measured=frozenset(measured), taken=frozenset(scope.names), brackets=brackets)
    with table.blaming("equations"):
        equations, conditions = _assemble(table, system, clauses, scope, _known_ranges(setting))
        functions = {key: f for key, f in scope.functions.items() if key not in (*_ACCUMULATING, "diff", "at")}
        scope = replace(scope, functions=functions | _along_orbit(system), binders=frozenset())
        measures, models = (_measures(table.named(key), measured, scope, system) for key in ("measure", "define"))
        written = tuple(clauses.shown)
        bare_recursion = Recursion(name, symbol(index), system.first, vocabulary.continuous, written=written)
        recursion = replace(system.applied_to(bare_recursion), typed_measured=measures, typed_models=models)
        _check(recursion, system)
        sample = {key: value for choices in setting.sweeps.values() for key, value in choices[0].items()}
        (FirstSlopes if vocabulary.continuous else FirstTerms)(system, recursion, sample).check(equations, conditions)
        if vocabulary.continuous:
            check_one_solution(recursion, sample)
    named = [f"{key} = {text}" for key, text in clauses.named.items()]
    ranges = [text for text in given if text not in of_parameters] + clauses.ranges
    return recursion, replace(setting, scope=scope, system=system, readings=(*written, *named, *ranges, *readings))


def _in_order(table: TomlTable, names: Collection[str]) -> list[str]:
    """Return the names in the order in which the equations first have them."""
    text = " ".join(table.texts("equations"))

    def place(name: str) -> tuple[int, str]:
        found = re.search(rf"(?<![A-Za-z]){name.partition('_')[0]}(?![A-Za-z])", text)
        return found.start() if found else len(text), name

    return sorted(names, key=place)


def entries_of(text: str) -> list[str]:
    """Cut at each semicolon that stands outside $ signs."""
    if not is_latex(text) or "$" not in text:
        return [text]
    pieces = re.findall(r"(?:\$\$.*?\$\$|\$.*?\$|\$|[^$;])+", text, re.DOTALL)
    return [piece for piece in pieces if piece.strip()]


def separate_entries(equations: Iterable[str]) -> list[str]:
    """In plain text, a line that holds an equation of its own starts a new entry."""
    entries = [entry for text in equations for entry in entries_of(text)]
    lines = [line for entry in entries for line in ([entry] if is_latex(entry) else re.split(_NEW_EQUATION, entry))]
    return [without_last_dots(without_opening_words(line)) for line in lines]


def index_of(equations: Iterable[str], parameters: Iterable[str]) -> str:
    return discovered(_for_discovery(separate_entries(equations)), Vocabulary(set(parameters)), set())[0].index


def _for_discovery(texts: Iterable[str]) -> list[str]:
    return [with_lowest_index(without_named_times(text)) for text in texts]


def _clauses(table: TomlTable, scope: Scope) -> tuple[Clauses, str]:
    texts = separate_entries(table.texts("equations"))
    if len(texts) > _MOST_EQUATIONS:
        raise InputError(f"it has more than the limit of {_MOST_EQUATIONS} equations")
    declared = vocabulary_of(table.with_entries(given=_ranges(table)[0]), scope)
    declared = replace(declared, functions={*scope.functions, *_ACCUMULATING, "diff"})
    vocabulary, brackets = discovered(_for_discovery(texts), declared, set(table.named("define").entries))
    texts = [without_named_times(text, vocabulary.index) for text in texts]
    clauses = Clauses(vocabulary)
    for text in texts:
        with table.blaming("equations", text):
            clauses.add_entry(reading_of(with_lowest_index(text, vocabulary.index), vocabulary, as_printed=True))
    for text in _ranges(table)[1]:
        with table.blaming("given", text):
            clauses.add_inequality(reading_of(text, vocabulary, as_printed=True))
    clauses.refuse_rules_of_functions()
    clauses.refuse_ranges_of_functions()
    parameters = sorted({*declared.names, *clauses.named})
    clauses.check_first_time(" ".join([*texts, *parameters]), parameters)
    clauses.adopt_first_values(parameters)
    refuse_real_index(texts, [rule for rule, _ in clauses.rules], vocabulary, has_start=bool(clauses.first_values))
    return clauses, brackets


def _ranges(table: TomlTable) -> tuple[list[str], list[str]]:
    """Return the entries of `given` about parameters, and those about a first value such as x(0)."""
    texts = table.texts("given")
    about_terms = [text for text in texts if re.search(r"(?<![A-Za-z\\])\\?[A-Za-z]'*(\^\{)?[(\[]\d+[)\]]", text)]
    return [text for text in texts if text not in about_terms], about_terms


def _with_declarations(table: TomlTable, clauses: Clauses) -> TomlTable:
    """Move the ranges, constants and abbreviations among the equations to the keys that they belong under."""
    parameters, defined = table.named("parameters").entries, table.named("define").entries
    if twice := clauses.named.keys() & {*parameters, *defined}:
        raise table.error(f"'{min(twice)}' is declared twice. Remove one", "equations")
    constants = clauses.constants(defined)
    abbreviations = {key: text for key, text in clauses.named.items() if key not in constants}
    # An inequality about constants that have their values declares nothing.
    ranges = [text for text in clauses.ranges if not declared_in(text) <= {*parameters, *constants}]
    given = [*_ranges(table)[0], *ranges]
    return table.with_entries(parameters=parameters | constants, define=defined | abbreviations, given=given)


def _check_constants(table: TomlTable, ranges: Iterable[str], constants: Collection[str], setting: Setting) -> None:
    """A range of names that have their values declares nothing. So it must be seen to hold for them."""
    listed = [setting.sweeps[(name,)] for name in constants if (name,) in setting.sweeps]
    names = {name for choices in listed for name in choices[0]}
    for text in (text for text in ranges if re.search("[<>]|!=", text) and declared_in(text) <= names):
        with table.blaming("equations", text):
            relation = tree.call("and", *(link.formula for link in read_conditions(text, setting.scope)))
            for choices in itertools.islice(itertools.product(*listed), limits.CASES):
                own, values = relation, {name: value for choice in choices for name, value in choice.items()}
                for _ in values:
                    own = own.substituted(values)
                if symbolic(own) is not sp.true:
                    raise InputError("a value may lie outside this range. Remove one of the two")


def with_derivatives(scope: Scope) -> Scope:
    """Let diff(f, x) and f'(a) be read, and carried out at once."""
    scope = scope.with_functions({"diff": differentiated, "at": lambda f, x, value: f.substituted({x.label: value})})
    return replace(scope, binders=frozenset([*scope.binders, "at"]))


def _with_calculus(scope: Scope) -> Scope:
    functions: dict[str, Callable[..., Formula]] = {head: partial(_accumulation, head) for head in _ACCUMULATING}
    return with_derivatives(replace(scope.with_functions(functions), binders=frozenset(_ACCUMULATING)))


def _accumulation(head: str, body: Formula, variable: Formula, first: Formula, last: Formula) -> Formula:
    return tree.call(head, body, variable, first, last)


def _with_functions(table: TomlTable, clauses: Clauses, scope: Scope) -> Scope:
    """With the functions that the equations define, such as f(u) = u - u^2."""
    for name in in_dependency_order(table, {name: words_in(text) for name, (_, text) in clauses.functions.items()}):
        variables, text = clauses.functions[name]
        with table.blaming("equations", text):
            scope = with_function(scope, name, variables, text)
    return scope


def with_function(scope: Scope, name: str, variables: list[str], text: str, free: Collection[str] = ()) -> Scope:
    """An abbreviation in terms of a `free` variable moves with it, as in f(x) = u^2 where u = 1 + x."""
    local = {x: tree.name(_local(name, x)) for x in variables}
    names = {key: value.substituted({x: local[x] for x in free}) for key, value in scope.names.items()}
    own = replace(scope, sequences={x: v for x, v in scope.sequences.items() if x not in variables})
    body = read_scalar(text, own.with_names(names | local))
    return scope.with_functions({name: Definition(tuple(variables), partial(_applied, name, variables, body))})


def _local(function: str, variable: str) -> str:
    """A name of its own keeps a function's variable apart from a parameter in another function that it calls."""
    return f"_{function}_{variable}"


def _applied(name: str, variables: list[str], body: Formula, *arguments: Formula) -> Formula:
    if len(arguments) != len(variables):
        raise InputError(f"{name} takes {', '.join(variables)}, and is given {len(arguments)} arguments")
    return body.substituted({_local(name, x): value for x, value in zip(variables, arguments, strict=True)})


def _known_ranges(setting: Setting) -> KnownRanges:
    ends = {}
    for group, choices in setting.sweeps.items():
        for name in group:
            part, values = tree.name(name), [choice[name] for choice in choices]
            if any(name in relation.names for relation in setting.ranges):
                ends[part] = ends_of(part, setting.ranges)
            elif all(not value.names and symbolic(value).is_number for value in values):
                ends[part] = Ends(min(values, key=symbolic), max(values, key=symbolic))
    return KnownRanges(ends)


def _assemble(
    table: TomlTable, system: TermSystem, clauses: Clauses, scope: Scope, known: KnownRanges
) -> tuple[list[TermEquation], list[Formula]]:
    """Fill the system, and return the equations, the first values and the inequalities as they were typed."""
    if not scope.continuous:
        # A term with no index would be a guess.
        bare = clauses.vocabulary.sequences - table.named("define").entries.keys()
        scope = replace(scope, names={key: value for key, value in scope.names.items() if key not in bare})

    def sides(text: str) -> tuple[Formula, Formula]:
        with table.blaming("equations", text):
            left, _, right = split_outside_brackets(text, "=")
            return read_scalar(left, scope), read_scalar(right, scope)

    first_values = [sides(text) for text in clauses.first_values]
    for text, (node, value) in zip(clauses.first_values, first_values, strict=True):
        if node.head != "term" or system.index in value.names:
            raise InputError(f"'{text}' is no first value of a sequence. Write one as x(0) = 1")
    conditions = []
    for text in clauses.conditions:
        with table.blaming("equations", text):
            conditions += [link.formula for link in read_conditions(text, scope)]
    equations = [TermEquation(text, *sides(text), lowest) for text, lowest in clauses.stated_rules()]
    if not equations:
        raise InputError("no equation gives a later term. Write one as x(n + 1) = ... or x'(t) = ...")
    Assembly(system, conditions, known).build(equations, first_values)
    if late := [time for time in clauses.times if time > float(system.first)]:
        raise InputError(
            f"it is stated from {system.index} = {max(late):g} on, but its first values stand at {system.first}"
        )
    starts = zip(clauses.first_values, first_values, strict=True)
    return [*equations, *(TermEquation(text, *own, int(system.first)) for text, own in starts)], conditions


def _along_orbit(system: TermSystem) -> dict[str, Callable[..., Formula]]:
    def following(formula: Formula) -> Formula:
        if isinstance(system, FlowSystem):
            raise InputError("next(...) applies to a recursion with steps. In an ODE, write x'(t)")
        return formula.substituted({system.index: tree.name(system.index) + 1})

    return {"next": following, "initial": lambda formula: formula.substituted({system.index: from_sympy(system.first)})}


def _measures(
    lines: TomlTable, names: Collection[str], scope: Scope, system: TermSystem
) -> tuple[tuple[str, Formula], ...]:
    read = partial(read_scalar, scope=replace(scope, resolve=system.resolved))
    return tuple((key, lines.one(key, read)) for key in lines.entries if key in names)


def _check(recursion: Recursion, system: TermSystem) -> None:
    for (_, shown), value, rule in zip(recursion.spellings, recursion.typed_start, recursion.typed_rules, strict=True):
        if not is_real_and_finite(symbolic(value)):
            raise InputError(f"{shown} has no real value where {system.index} = {system.first}")
        if rule.names & system.measured:
            raise InputError("a measured name cannot drive a recursion. Use the variables")
        symbolic(rule)
