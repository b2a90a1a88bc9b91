"""Compile report.tex with whichever TeX engine is installed."""

import os
import re
import shutil
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ENGINES = ("pdflatex", "lualatex", "xelatex")
HOW = "install TeX (on Debian: apt install texlive-latex-recommended), and run pdflatex report.tex in that folder"
_SECONDS = 300
_MOST_PACKED_BYTES = 1_000_000


def find_engine() -> str | None:
    return next(filter(None, map(shutil.which, ENGINES)), None)


def compile_report(engine: str, folder: Path) -> str:
    """Why it failed, or nothing. The report has no forward references, so one pass is enough."""
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
            timeout=_SECONDS, env={**os.environ, "TEXINPUTS": f".{os.pathsep}{os.environ.get('TEXINPUTS', '')}"},
        )  # fmt: skip
    except (OSError, subprocess.TimeoutExpired) as error:
        fault = str(error)
    else:
        if done.returncode == 0 and (folder / "report.pdf").is_file():
            return ""
        complaint = re.search(r"^! (.+)", done.stdout, re.MULTILINE)
        fault = complaint[1].rstrip(".") if complaint else f"exit status {done.returncode}"
    (folder / "report.pdf").unlink(missing_ok=True)
    return f"{Path(engine).name} failed: {fault}"


def is_untouched_report(content: bytes) -> bool:
    """Whether TeX made this PDF from a report.tex of ours. A viewer that saves notes in it rewrites or extends it."""
    description = content + b"".join(_packed_objects(content))
    is_by_tex = re.search(rb"/PTEX\.Full[Bb]anner|/Producer ?\(xdvipdfmx", description) is not None
    return b"/DeeplimitReport" in description and is_by_tex and content.count(b"%%EOF") == 1


def _packed_objects(content: bytes) -> Iterator[bytes]:
    """XeTeX keeps the document's description in a compressed object stream."""
    for start in re.finditer(rb"/Type ?/ObjStm[^>]*>>\s*stream\r?\n", content):
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(content[start.end() :], _MOST_PACKED_BYTES)
