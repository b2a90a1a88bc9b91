"""Run the checker alone on files of certificates."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

import msgspec

from derivations.common.decoding import decoded
from derivations.common.errors import InputError
from derivations.timer import alarm
from verify.certificates.checker import check
from verify.certificates.record import Certificate, CertificateFile, Unproved
from verify.options import PathLike, seconds_for


class Rechecked(msgspec.Struct, frozen=True):
    """One certificate of a file. It gives its statements the `verdict`. If it is not `proved`, see `reason`.

    Its inequalities are only about the depths from `since` on, if that is given.
    """

    file: str
    claim: str
    statements: tuple[str, ...]
    verdict: str
    proved: bool
    reason: str = ""
    since: int | None = None


def recheck(*files: PathLike | Iterable[PathLike], timeout: float | None = None) -> list[Rechecked]:
    """Check each certificate in the files, with no solver. A malformed file raises `InputError`.

    `timeout` is the seconds of processor time for each certificate.
    """
    paths = [Path(path) for entry in files for path in ([entry] if isinstance(entry, str | os.PathLike) else entry)]
    if not paths:
        raise InputError("no certificate was given")
    seconds, outcomes = seconds_for(timeout), []
    for path, file in [(path, _read(path)) for path in paths]:
        for certificate in file.certificates:
            try:
                reason = _objection(certificate, seconds)
            except InputError as error:
                raise InputError(f"{path}: {error}") from error
            statements, verdict, since = certificate.statements, certificate.verdict, certificate.since
            outcomes.append(Rechecked(str(path), file.claim, statements, verdict, not reason, reason, since))
    return outcomes


def _read(path: Path) -> CertificateFile:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give its files, as in {path / '*.json'}")
    try:
        return msgspec.json.decode(decoded(path.read_bytes()) or "", type=CertificateFile)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is no file of certificates: {error}. verify check --certificates writes them"
        ) from error


def _objection(certificate: Certificate, seconds: float) -> str:
    """Why the certificate proves nothing, or "" if it passes."""

    def ring() -> NoReturn:
        raise TimeoutError

    try:
        with alarm(seconds, ring):
            check(certificate)
    except Unproved as error:
        return str(error)
    except TimeoutError:
        return f"the check took more than {seconds:g} s. Allow more with --timeout"
    except (ArithmeticError, RecursionError):
        return "a formula has no value, or is too large to work with"
    return ""
