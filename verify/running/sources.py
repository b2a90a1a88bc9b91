"""Read what a caller passes to the API: paths, TOML text, dicts and formulas, one by one or as a list."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from derivations.claims.loader import read_file
from derivations.claims.model import Claim, ClaimFile
from derivations.claims.tables import TomlTable
from derivations.common.errors import InputError, suggestion
from derivations.formulas.objects import text_of
from verify.options import PathLike
from verify.quantities import quantity_scope
from verify.running.papers import matches

# A path, the text of a claim file, or the same as nested dicts.
ClaimSource = PathLike | Mapping[str, Any]


def names_or_paths(items: Iterable[Any]) -> list[Any]:
    """Arguments may come one by one or as a list."""
    flat = [item for entry in items for item in (entry if _is_collection(entry) else [entry])]
    for item in flat:
        if not isinstance(item, str | os.PathLike):
            raise InputError(f"a name or a path is needed, not {item!r}")
    return flat


def _is_collection(entry: object) -> bool:
    return isinstance(entry, Iterable) and not isinstance(entry, str)


def _tables(sources: Iterable[Any]) -> Iterator[TomlTable]:
    """Read paths, TOML text and dicts, which may come one by one or as a list."""
    for entry in sources:
        for source in entry if _is_collection(entry) and not isinstance(entry, Mapping) else [entry]:
            if isinstance(source, Mapping):
                yield TomlTable.from_python(source, "claims")
            elif isinstance(source, str) and "\n" in source.strip():
                yield TomlTable.from_text(source, "claims")
            else:
                yield TomlTable.read(Path(*names_or_paths([[source]])))


def claim_files(sources: Iterable[Any]) -> list[ClaimFile]:
    loaded = [read_file(table, quantity_scope()) for table in _tables(sources)]
    if not loaded:
        raise InputError("no claim file was given")
    for file in loaded:
        if not file.claims:
            raise InputError(
                f'{file.path}: it has no claims. Add a table [claim.NAME] with of = "..." and asymptotic = "..."'
            )
    return loaded


def matching_claims(claims: Sequence[Claim], only: Sequence[str]) -> list[Claim]:
    for pattern in only:
        if not any(matches(claim.id, [pattern]) for claim in claims):
            raise InputError(f"no claim matches '{pattern}'.{suggestion(pattern, [claim.id for claim in claims])}")
    return [claim for claim in claims if matches(claim.id, only)]


def formula_texts(value: Any) -> list[str]:
    if value is None:
        return []
    return [*map(text_of, value if _is_collection(value) else [value])]
