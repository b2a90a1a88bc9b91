"""Check claims: a user's files, or the built-in papers."""

import builtins
import platform
import shlex
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from derivations import limits
from derivations.claims.attribution import origin_of
from derivations.claims.kinds import ClaimKind
from derivations.claims.loader import load
from derivations.claims.model import ACCEPTABLE, Claim
from derivations.claims.one_claim import read_options
from derivations.common.errors import InputError, suggestion
from derivations.common.validation import whole_number
from derivations.formulas.objects import assumed_in, text_of
from verify.options import PathLike, engine_named
from verify.quantities import quantity_scope
from verify.results import Document, Result, Run, display_with
from verify.running.papers import check_patterns, figures, matches, papers
from verify.running.sources import ClaimSource, claim_files, formula_texts, matching_claims, names_or_paths
from verify.running.user_quantities import quantities_from

DEFAULT_DIGITS = 32


def _notebook_view(shown: Result | Run) -> str:
    from verify.reports.notebook import result_html, run_html

    return run_html(shown) if isinstance(shown, Run) else result_html(shown)


display_with(_notebook_view)


def _run(
    claims: Sequence[Claim],
    command: Sequence[str],
    *,
    strict: bool,
    accept: str | None,
    engine: str,
    jobs: int | None,
    digits: int,
    timeout: float | None,
    progress: Any,
    certificates: PathLike | None,
) -> Run:
    from verify.processes import default_jobs
    from verify.running.cases import Settings
    from verify.running.certificates import check_certificate_folder, write_certificates
    from verify.running.pool import judge_all

    if accept is not None and accept not in ACCEPTABLE:
        raise InputError(f"accept must be {' or '.join(map(repr, ACCEPTABLE))}, not {accept!r}")
    checked_digits = whole_number("digits", digits, 1, limits.DIGITS)
    settings = Settings(engine_named(engine), checked_digits, accept or "", certificates=certificates is not None)
    if certificates is not None:
        check_certificate_folder(Path(certificates), [claim.id for claim in claims])
    workers = whole_number("jobs", default_jobs() if jobs is None else jobs, 1, 1024)
    results = judge_all(claims, settings, jobs=workers, budget=timeout, progress=progress or (lambda *_: None))
    if certificates is not None:
        write_certificates(Path(certificates), results)
    options = ["--strict"] if strict else []
    if accept:
        options += ["--accept", accept]
    if engine != "flint":
        options += ["--engine", engine]
    if digits != DEFAULT_DIGITS:
        options += ["--digits", str(digits)]
    return Run(
        tuple(results),
        constants=tuple(constant for result in results for constant in result.constants),
        versions={
            "python": platform.python_version(),
            **{n: version(n) for n in ("deeplimit", "sympy", "mpmath", "python-flint", "numpy")},
        },
        command=shlex.join(["verify", *command, *options]),
        strict=strict,
    )


def _check_report(report: PathLike | None) -> None:
    if report is not None:
        from verify.reports.folder import check_folder

        check_folder(Path(report))


def _reported(run: Run, report: PathLike | None) -> Run:
    if report is not None:
        from verify.reports.api import write_report

        run = replace(run, figures=figures(run.coverage))
        write_report(run, Path(report))
    return run


def check(
    *files: ClaimSource | Iterable[ClaimSource],
    only: Sequence[str] = (),
    quantities: PathLike | Iterable[PathLike] = (),
    strict: bool = False,
    accept: str | None = None,
    report: PathLike | None = None,
    certificates: PathLike | None = None,
    engine: str = "flint",
    jobs: int | None = None,
    digits: int = DEFAULT_DIGITS,
    timeout: float | None = None,
    progress: Any = None,
) -> Run:
    """Judge every claim in the claim files, or those whose ids match a pattern in `only`.

    In place of a path, a file may be given by its TOML text, or as a dict whose formulas may be SymPy expressions.
    A wrong claim is a result. A malformed file raises `InputError`. Unknowns get `digits` digits, and each claim
    `timeout` seconds. `report` is a folder for the report, and `certificates` one for the proofs.
    `progress(done, total, id)` is called as claims start.
    With `accept="unrefuted"`, a claim with that verdict does not fail the run. `quantities` names Python files to
    run, whose functions marked `@verify.quantity` the claims may call.

    >>> check({"claim": {"bound": {"inequality": "x^2 + 1 >= 2*x", "given": ["x"]}}})["bound"].verdict.value
    'holds'
    """
    _check_report(report)
    modules = [str(path) for path in names_or_paths([quantities])]
    with quantities_from(modules):
        loaded = claim_files(files)
        command = ["check", *(file.path for file in loaded), *(f"--quantities={path}" for path in modules)]
        run = _run(
            matching_claims([claim for file in loaded for claim in file.claims], names_or_paths([only])), command,
            strict=strict, accept=accept, engine=engine, jobs=jobs, digits=digits, timeout=timeout, progress=progress,
            certificates=certificates,
        )  # fmt: skip
        documents = {
            file.paper or file.path: Document(
                file.paper or file.path, file.title or Path(file.path).name, file.notation
            )
            for file in loaded
        }
        return _reported(replace(run, documents=tuple(documents.values())), report)


def claim(
    statement: Any,
    *,
    of: Any = (),
    given: Any = (),
    as_: str | None = None,
    unknowns: Any = (),
    parameters: Mapping[str, object] | None = None,
    strict: bool = False,
    accept: str | None = None,
    report: PathLike | None = None,
    certificates: PathLike | None = None,
    engine: str = "flint",
    jobs: int | None = None,
    digits: int = DEFAULT_DIGITS,
    timeout: float | None = None,
    progress: Any = None,
) -> Run:
    """Judge one statement, whose kind is told from its form. The run has one claim, with the id "claim".

    `of` has the equations of a recursion, and `as_` a limit such as "x -> 0+". These, `given` and `unknowns` are as in
    a claim file. Each formula is text, LaTeX between $ signs, or a SymPy expression. See `check` for the rest.

    >>> run = claim("x(n) ~ C/sqrt(n)", of="x(n + 1) = sin(x(n)); x(0) = 1", unknowns="C", digits=6)
    >>> run["claim"].verdict.value, run["claim"].unknowns
    ('holds', {'C': '1.73205'})
    """
    _check_report(report)
    options = {
        "of": formula_texts(of),
        "given": formula_texts(given),
        "as": formula_texts(as_),
        "unknown": formula_texts(unknowns),
    }
    declarations = [*options["given"], *options["as"]]
    options["given"] += assumed_in([statement, of, given], declarations, statement if options["of"] else ())
    values = {text_of(name): formula_texts(value) for name, value in (parameters or {}).items()}
    statements = formula_texts(statement)
    file = read_options(
        statements, options["of"], options["given"], options["as"], options["unknown"], values, quantity_scope()
    )
    command = ["claim", "; ".join(statements), *(f"--{key}={text}" for key, texts in options.items() for text in texts)]
    command += [f"--parameter={name}={text}" for name, texts in values.items() for text in texts]
    run = _run(
        file.claims, command,
        strict=strict, accept=accept, engine=engine, jobs=jobs, digits=digits, timeout=timeout, progress=progress,
        certificates=certificates,
    )  # fmt: skip
    return _reported(replace(run, documents=(Document("", "A claim"),)), report)


def check_all(
    *patterns: str | Iterable[str],
    thorough: bool = False,
    strict: bool = False,
    accept: str | None = None,
    report: PathLike | None = None,
    certificates: PathLike | None = None,
    engine: str = "flint",
    jobs: int | None = None,
    digits: int = DEFAULT_DIGITS,
    timeout: float | None = None,
    progress: Any = None,
) -> Run:
    """Audit the built-in papers, or the claims whose ids match a pattern such as "xiao*". See `check` for options.

    `thorough` adds the experiments that take minutes.
    """
    _check_report(report)
    wanted, known = names_or_paths(patterns), papers()
    check_patterns(wanted, known)
    chosen = [(paper, claims) for paper in known if (claims := paper.claims(wanted, thorough=thorough))]
    if not chosen:
        raise InputError("only slow claims match. Add --thorough")
    command = ["all", *wanted, "--thorough"] if thorough else ["all", *wanted]
    run = _run(
        [claim for _, claims in chosen for claim in claims], command,
        strict=strict, accept=accept, engine=engine, jobs=jobs, digits=digits, timeout=timeout, progress=progress,
        certificates=certificates,
    )  # fmt: skip
    ran = {result.id for result in run.claims}
    coverage = [line for paper, _ in chosen for line in (paper.coverage(ran) if wanted else paper.whole_coverage(ran))]
    documents = tuple(Document(paper.front.paper, paper.front.title, paper.front.notation) for paper, _ in chosen)
    return _reported(replace(run, coverage=tuple(coverage), documents=documents), report)


def list(*patterns: str) -> builtins.list[dict[str, Any]]:
    """The built-in claims, unjudged: id, source, origin, kind, statements, and if each has an erratum or is slow."""
    wanted, known = names_or_paths(patterns), papers()
    check_patterns(wanted, known)
    return [
        {"id": claim_id, "source": table.text("source", ""), "kind": kind.value, "statements": table.texts(kind),
         "origin": origin_of(table), "erratum": "erratum" in table, "thorough": table.flag("thorough")}
        for paper in known for claim_id, table in paper.entries() if matches(claim_id, wanted)
        for kind in ClaimKind if kind in table
    ]  # fmt: skip


def show(
    claim_id: str,
    *,
    file: PathLike | None = None,
    quantities: PathLike | Iterable[PathLike] = (),
    accept: str | None = None,
    engine: str = "flint",
    digits: int = DEFAULT_DIGITS,
    timeout: float | None = None,
) -> Result:
    """Judge one claim, built in or in `file`. The result has its derivation and its evidence."""
    with quantities_from(names_or_paths([quantities])):
        claim_id = str(claim_id)
        ids = [c.id for c in load(Path(file), quantity_scope()).claims] if file else [entry["id"] for entry in list()]
        found = [i for i in ids if i.lower() == claim_id.lower()] or [i for i in ids if matches(i, [claim_id])]
        if len(found) != 1:
            raise InputError(
                f"'{claim_id}' names {len(found)} claims: {', '.join(found)}"
                if found
                else f"there is no claim '{claim_id}'.{suggestion(claim_id, ids)}"
            )
        run = (
            check(file, only=found, accept=accept, engine=engine, digits=digits, timeout=timeout)
            if file
            else check_all(found, accept=accept, engine=engine, digits=digits, timeout=timeout)
        )
    return run[found[0]]
