"""Turn the table of one claim into a `Claim`: its statements, its erratum, its domain and its cases."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import sympy as sp

from derivations import limits
from derivations.claims.asymptotic import Asymptotic, read_asymptotic
from derivations.claims.attribution import ERRATUM_KEYS
from derivations.claims.defined_functions import (
    DefinedFunctions,
    with_derivatives_taken,
    with_slopes_taken,
)
from derivations.claims.domains import read_domain, real_names, whole_names
from derivations.claims.equations.system import TermSystem
from derivations.claims.fixed_times import with_times_as_conditions
from derivations.claims.implied_limit import check_implied_limit, states_limit
from derivations.claims.kinds import ClaimKind
from derivations.claims.model import (
    ACCEPTABLE,
    GRADES,
    Claim,
    Constant,
    Erratum,
    Recursion,
    Statement,
)  # fmt: skip
from derivations.claims.new_names import check_set_of_index, lags_in, names_with_real_ranges
from derivations.claims.open_letters import (
    Letters,
    is_about,
)
from derivations.claims.parameter_limits import as_plain_limit, is_in_a_parameter
from derivations.claims.qualifiers import without_qualifiers
from derivations.claims.quantified import check_quantified
from derivations.claims.ranges import refuse_whole_ranges
from derivations.claims.readings import STATEMENT_KEYS, declared_in, with_readings
from derivations.claims.relations import read_relation
from derivations.claims.settings import Setting
from derivations.claims.subjects import (
    ClaimSubject,
    asymptotic_subject,
    check_bare_terms,
    check_first_index,
    check_named_limits,
    check_stated_start,
    index_range,
)
from derivations.claims.tables import TomlTable
from derivations.formulas import tree
from derivations.formulas.parser import Definition, Scope
from derivations.formulas.symbolic import symbol

Subject = tuple[Recursion | None, Setting] | DefinedFunctions
Recursions = dict[str, tuple[Recursion, Setting] | DefinedFunctions]


def read_as_declared(
    name: str, table: TomlTable, about: Subject, recursions: Recursions, scope: Scope, paper: str
) -> tuple[Claim, Letters]:
    """Return the claim with only its declared letters whole, and what its text says of the others."""
    typed = [text for key in (*STATEMENT_KEYS, "given") for text in table.texts(key)]
    defined = about if isinstance(about, DefinedFunctions) else None
    if isinstance(about, DefinedFunctions):
        table, recursion = about.merged_into(table), None
        heads = {f: Definition(tuple(variables), tree.call) for f, (variables, _) in about.bodies.items()}
        known = replace(scope, as_printed=True).with_functions(heads)
        setting = Setting(known, readings=tuple(about.shown))
    else:
        recursion, setting = about
    is_moved = is_in_a_parameter(table, recursion)
    if is_moved:
        table, setting, bounds = as_plain_limit(table, recursion, setting)
        recursion = None
    refuse_whole_ranges(table, setting)
    setting = setting.with_networks(table)
    table, readings = with_readings(table, setting.scope.declaring(*(defined.variables if defined else ())))
    # Format 1 declares a name real by listing it under `given`.
    is_format_1 = not defined and "statement" not in table
    declared = set().union(*map(declared_in, table.texts("given") if is_format_1 else ()))
    has_old_ranges = is_format_1 and not setting.scope.as_printed
    declared |= {x for relation in setting.ranges for x in relation.names} if has_old_ranges else setting.reals
    has_limit = states_limit(table)
    table, qualifiers, quantified = without_qualifiers(table, setting.scope)
    table = with_times_as_conditions(table, setting)
    declared |= real_names([*table.texts("given"), *(defined.sets if defined else ())])
    whole = frozenset[str]().union(*table.each("given", whole_names))
    declared |= whole
    lines = map(str, table.named("define").entries.values())
    stated = [text for own in (table, table.table("erratum")) for kind in ClaimKind for text in own.texts(kind)]
    lags = lags_in("; ".join([*stated, *lines]), setting.readings)
    if defined and ClaimKind.ASYMPTOTIC in table and "as" not in table and len(own := {*defined.letters.values()}) == 1:
        table = table.with_entries(**{"as": f"{own.pop()} -> oo"})
    free = defined.free_variables(table, setting.scope) if defined and ClaimKind.ASYMPTOTIC not in table else []
    if defined:
        table = table.with_entries(given=[*table.texts("given"), *free] or None)
        scope, open_names = defined.added_to(setting.scope, table)
        table = defined.without_inner_lines(table)
        setting = replace(setting, scope=replace(scope, resolve=with_derivatives_taken if "as" in table else None))
    check_set_of_index(table, setting.scope)
    kind = _checked_kind(table, recursions)
    is_asymptotic = kind is ClaimKind.ASYMPTOTIC
    if is_asymptotic:
        subject, setting = asymptotic_subject(table, recursion, setting)
        table = table.with_entries(given=None)
        if is_moved:
            subject, setting = replace(subject, relations=(*subject.relations, *bounds)), replace(setting, system=None)
    else:
        subject, setting = ClaimSubject((recursion,)), setting.with_parameters(table)
    erratum = table.table("erratum").only((*ClaimKind, "why", "unknowns", "grade", "cause", *ERRATUM_KEYS))
    names = [table.name(written, "unknowns") for written in table.texts("unknowns")]
    extra = [n for written in erratum.texts("unknowns") if (n := erratum.name(written, "unknowns")) not in names]
    setting = setting.declare(table, "unknowns", [*names, *extra])
    domain, scope = read_domain(table, setting.scope, recursion, is_format_1=is_format_1)
    base = setting.system
    setting = replace(setting, scope=scope).with_definitions(table).with_own_system(runs_every_sum=False)
    if is_asymptotic and setting.scope.as_printed:
        setting = replace(setting, scope=with_slopes_taken(setting.scope))
    elif is_asymptotic and not (recursion or setting.scope.resolve) and any("'" in text for text in stated):
        setting = replace(setting, scope=replace(setting.scope, resolve=with_derivatives_taken))
    statements = _statements(table, kind, setting.scope)
    if defined:
        bounds_stated = [*domain.conditions, *(link for statement in statements for link in statement.conditions)]
        defined.check_use(table, setting.scope, open_names, bounds_stated)
    if recursion and recursion.written:
        ranged = {x for relation in setting.ranges for x in relation.names} | subject.ranged
        check_named_limits(table, recursion, setting)
        check_bare_terms(table, recursion, setting, {*ranged, *(x.name for x in domain.variables)})
    unknowns = tuple(map(symbol, names))
    corrected = _erratum(erratum, kind, setting.scope, (*unknowns, *map(symbol, extra))) if "erratum" in table else None
    _check_unknowns(table, statements, corrected, unknowns, tuple(map(symbol, extra)))
    ranges = (*setting.ranges, *subject.relations, *(link.formula for link in domain.conditions))
    check_quantified(table, quantified, setting, ranges)
    if is_asymptotic and not has_limit and (not recursion or recursion.written) and (limit := subject.recursions[0]):
        listed = {x for group in setting.sweeps for x in group}
        check_implied_limit(table, limit, statements, listed | subject.ranged)
    constants = tuple(_constant(entry, setting.scope, subject.recursions[0]) for entry in table.tables("constants"))
    every = (*statements, *(corrected.statements if corrected else ()))
    indices = []
    if base and recursion and _is_explicit(recursion, base, setting) and not is_asymptotic:
        # With no first values and no stated start, its index is a whole name like any other.
        indices, subject = [base.index], ClaimSubject((None,))
        domain = replace(domain, variables=(*domain.variables, recursion.index))
    elif base and setting.system and (chains := tuple(s for s in every if not isinstance(s, Asymptotic))):
        check_first_index(table, base, setting.system, domain.conditions, chains)
        if setting.scope.as_printed:
            check_stated_start(table, base, domain.conditions, chains)
    subject = subject.extended(base, setting.system)
    conditions = dict.fromkeys(s.conditions for s in every if isinstance(s, Asymptotic) and s.conditions)
    claim = Claim(
        f"{paper}.{name}" if paper else name, kind, statements, subject.cases(table, setting), domain,
        unknowns, corrected,
        constants=constants,
        definitions=setting.definitions,
        source=table.text("source", ""),
        note=table.text("note", ""),
        paper=paper,
        covers=tuple(covered_by(name, table)),
        thorough=table.flag("thorough"),
        accept=table.choice("accept", ACCEPTABLE, ""),
        file=table.file,
        narrowed=tuple((links, subject.cases(table, setting, links)) for links in conditions),
        readings=tuple(dict.fromkeys((*setting.readings, *readings, *qualifiers, *index_range(subject, kind)))),
        moved_equations=setting.moved_equations,
    )  # fmt: skip
    # A function's variable may stand only in a sum or an integral, which binds it.
    idle = {x for x in (*free, *indices) if not is_about(x, claim)}
    claim = replace(claim, domain=replace(domain, variables=tuple(x for x in domain.variables if x.name not in idle)))
    if defined and not is_asymptotic:
        indices += [k for k in defined.letters.values() if symbol(k) in domain.integers]
    look_real = names_with_real_ranges([*typed, *(defined.table.texts("equations") if defined else ())])
    # In `real x > 0, n > 0` the word could be about n too.
    look_real |= {x for text in table.texts("given") if real_names([text]) for x in declared_in(text)}
    return claim, Letters(declared - {*indices}, indices, look_real, lags if defined or indices else {}, whole)


def _is_explicit(recursion: Recursion, base: TermSystem, setting: Setting) -> bool:
    has_state = bool(recursion.typed_measured or (setting.system and setting.system.rules))
    return bool(recursion.written) and not (recursion.continuous or has_state or base.defined_from)


def covered_by(name: str, table: TomlTable) -> list[str]:
    """The ledger labels that a claim checks."""
    return table.texts("covers") if "covers" in table else name.split(".")[:1]


def _kind(table: TomlTable) -> ClaimKind | None:
    kinds = [kind for kind in ClaimKind if table.texts(kind)]
    if len(kinds) > 1:
        raise table.error(f"it has both {kinds[0]} and {kinds[1]}. Make them two claims")
    return kinds[0] if kinds else None


def _checked_kind(table: TomlTable, recursions: Recursions) -> ClaimKind:
    kind = _kind(table)
    if kind is None:
        raise table.error(f'it states nothing. Add one of {", ".join(ClaimKind)}, as in asymptotic = "x ~ 1/n"')
    if "as" in table and kind is not ClaimKind.ASYMPTOTIC:
        raise table.error("'as' belongs to an asymptotic claim. Remove it")
    if "as" in table and "of" in table:
        raise table.error("the index of a recursion tends only to oo. Take the limit in a parameter, or remove 'as'")
    if kind is ClaimKind.ASYMPTOTIC and "as" not in table and "of" not in table:
        if not table.file:
            raise table.error("it does not say what grows. End it with a limit, such as 'as x -> 0+' or 'as x -> oo'")
        example = next((name for name, own in recursions.items() if isinstance(own, tuple)), "NAME")
        raise table.error(f'it does not say what grows. Add of = "{example}" for a recursion, or as = "x -> 0+"')
    return kind


def _statements(table: TomlTable, kind: ClaimKind, scope: Scope) -> tuple[Statement, ...]:
    if kind is not ClaimKind.ASYMPTOTIC:
        return tuple(table.each(kind, partial(read_relation, kind, scope=scope)))
    limits = (f"limit_{k}" for k in itertools.count(1) if f"limit_{k}" not in scope.names)
    return tuple(table.each(kind, lambda text: read_asymptotic(text, scope, next(limits))))


def _erratum(table: TomlTable, kind: ClaimKind, scope: Scope, unknowns: tuple[sp.Symbol, ...]) -> Erratum:
    own_kind = _kind(table)
    if own_kind is None and "why" not in table:
        raise table.error(f"it is empty. Give erratum.{kind}, or erratum.why to withdraw the statement")
    statements = _statements(table, own_kind, scope) if own_kind else ()
    grade = table.choice("grade", GRADES, "")
    return Erratum(table.text("why", ""), own_kind or kind, statements, unknowns, grade, table.text("cause", ""))


def _check_unknowns(
    table: TomlTable,
    statements: tuple[Statement, ...],
    erratum: Erratum | None,
    unknowns: tuple[sp.Symbol, ...],
    extra: tuple[sp.Symbol, ...],
) -> None:
    def used(group: Iterable[Statement]) -> set[sp.Symbol]:
        return {s for st in group if isinstance(st, Asymptotic) for expr in st.expressions for s in expr.free_symbols}

    for name in unknowns:
        if name not in used(statements) | used(erratum.statements if erratum else ()):
            raise table.error(f"'{name}' is in no asymptotic statement of this claim. Remove it", "unknowns")
    for group in (statements, erratum.statements if erratum else ()):
        by_condition = [used(s for s in group if s.conditions == links) for links in {s.conditions for s in group}]
        if shared := [name for name in (*unknowns, *extra) if sum(name in own for own in by_condition) > 1]:
            raise table.error(f"'{shared[0]}' stands under two different conditions. Give each its own unknown")
    if stray := used(statements).intersection(extra):
        raise table.error(f"'{stray.pop()}' is declared only for the erratum. Add it to unknowns")


def _constant(table: TomlTable, scope: Scope, recursion: Recursion | None) -> Constant:
    table = table.only(("limit", "digits"))
    limit = table.one("limit", partial(read_asymptotic, scope=scope))
    if limit.relation != "->" or limit.right.is_infinite or recursion is None:
        raise table.error('a constant is a finite limit along the recursion. Write limit = "p/l -> 1/4"', "limit")
    return Constant(limit, table.whole("digits", 30, limits.DIGITS))
