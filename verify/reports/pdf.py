"""Compile report.tex with whichever TeX engine is installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ENGINES = ("pdflatex", "lualatex", "xelatex")
HOW = "install TeX (on Debian: apt install texlive-latex-recommended), and run pdflatex report.tex in that folder"
_SECONDS = 300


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
    return b"/DeeplimitReport" in content and b"/PTEX.Fullbanner" in content and content.count(b"%%EOF") == 1
