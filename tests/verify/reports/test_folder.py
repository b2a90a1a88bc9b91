"""What a report does to its folder, and results.json."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import verify
from verify.cli import main
from verify.reports import pdf, stored
from verify.reports.folder import FILES

CLAIMS = """format = 1
[recursion.r]
index = "n"
start = { n = 0, x = "1" }
step.x = "x/(1 + x)"
[claim.rate]
of = "r"
asymptotic = "x = 1/n + O(1/n^2)"
"""


@pytest.fixture
def small(run):
    return replace(run, claims=run.claims[4:5], figures={}, coverage=())


@pytest.fixture
def engine(monkeypatch):
    """A stand-in for TeX, whose PDF is a copy of the source."""
    monkeypatch.setattr(pdf, "find_engine", lambda: "tex")
    monkeypatch.setattr(
        pdf, "compile_report", lambda _, folder: shutil.copy(folder / "report.tex", folder / "report.pdf") and ""
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name in FILES}


def test_a_users_claim_gets_its_plot_and_the_results_rebuild_the_same_documents(tmp_path, engine):
    (tmp_path / "claims.toml").write_text(CLAIMS)
    run = verify.check(tmp_path / "claims.toml", report=tmp_path / "new" / "first", jobs=1)
    first = contents(tmp_path / "new" / "first")
    assert set(first) == set(FILES) and b"data:image/svg+xml" in first["report.html"]
    assert stored.read(tmp_path / "new" / "first" / "results.json") == run
    done = CliRunner().invoke(
        main, ["report", str(tmp_path / "new" / "first"), "-o", str(tmp_path / "second"), "--json"]
    )
    assert len(json.loads(done.stdout)["files"]) == len(FILES)
    assert contents(tmp_path / "second") == first


@pytest.mark.parametrize("name", FILES)
def test_a_strangers_file_is_refused_before_the_audit(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(verify.InputError, match="not written by verify"):
        verify.check_all(report=tmp_path, progress=lambda *_: pytest.fail("the audit began"))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_a_file_in_place_of_the_folder_is_refused(small, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(verify.InputError, match="needs a folder"):
        verify.report(small, tmp_path / "file" / "report")


def test_only_our_own_unedited_files_are_replaced(run, small, tmp_path, engine):
    (tmp_path / "notes.txt").write_text("mine")
    verify.report(replace(small, claims=run.claims[:1]), tmp_path)
    verify.report(small, tmp_path)
    assert set(contents(tmp_path)) == set(FILES) - {"report-figures.pdf"}
    assert (tmp_path / "notes.txt").read_text() == "mine"
    with (tmp_path / "report.tex").open("a") as file:
        file.write("% a referee's remark")
    with pytest.raises(verify.InputError, match="changed since"):
        verify.report(small, tmp_path)


@pytest.mark.parametrize("victim", ["report.pdf", "report.tex", "results.json"])
def test_an_interrupt_leaves_the_earlier_report_whole(small, tmp_path, engine, monkeypatch, victim):
    verify.report(small, tmp_path)
    earlier, names, rename = contents(tmp_path), set(tmp_path.iterdir()), Path.replace

    def interrupted(source, target):
        if source.name == victim:
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupted)
        verify.report(replace(small, command="later"), tmp_path)
    assert contents(tmp_path) == earlier and set(tmp_path.iterdir()) == names
    verify.report(replace(small, command="later"), tmp_path)
    assert b"later" in contents(tmp_path)["report.tex"]


def test_a_failure_of_tex_keeps_both_the_earlier_report_and_the_new_results(small, tmp_path, engine, monkeypatch):
    verify.report(small, tmp_path)
    earlier = contents(tmp_path)
    monkeypatch.setattr(pdf, "compile_report", lambda *_: "tex failed: no memory")
    with pytest.raises(verify.InputError, match="no memory"):
        verify.report(replace(small, command="later"), tmp_path)
    assert contents(tmp_path) == earlier
    assert stored.read(next(tmp_path.glob("uncompiled-*/results.json"))).command == "later"


def test_without_tex_it_says_how_to_get_the_pdf(small, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "pdflatex report.tex" in verify.report(small, tmp_path).note
    assert set(contents(tmp_path)) == {"report.tex", "report.html", "results.json"}


@pytest.mark.parametrize("engine", ["pdflatex", "lualatex", "xelatex"])
def test_a_pdf_compiled_by_hand_is_replaced_unless_it_was_annotated(small, tmp_path, engine):
    # Debian's base package has the command lualatex without the fonts that it needs.
    (tmp_path / "trial.tex").write_text(r"\documentclass{article}\usepackage{hyperref}\begin{document}a\end{document}")
    command = [engine, "-interaction=batchmode"]
    if not shutil.which(engine) or subprocess.run([*command, "trial"], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip(f"{engine} is not installed")
    verify.report(small, tmp_path, pdf=False)
    subprocess.run([*command, "report.tex"], cwd=tmp_path, capture_output=True, check=True)
    verify.report(small, tmp_path)
    with (tmp_path / "report.pdf").open("ab") as file:
        file.write(b"1 0 obj << /Type /Annot >> endobj\n%%EOF\n")
    with pytest.raises(verify.InputError, match=r"report\.pdf"):
        verify.report(small, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_results_from_elsewhere_are_read_and_left_as_they_are(small, tmp_path, encoding):
    saved = stored.encode(small).decode().encode(encoding)
    (tmp_path / "results.json").write_bytes(saved)
    verify.report(tmp_path / "results.json", pdf=False)
    assert contents(tmp_path)["results.json"] == saved
    assert "χ" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "does not hold the results"),
        (CLAIMS, "does not hold the results"),
        ('{"claims": []}', "does not hold the results"),
        ('{"format": 2, "claims": [], "new": 1}', "format 2.*Upgrade"),
        ('{"format": 1, "claims": [{"id": 3}]}', r"damaged.*claims\[0\]\.id"),
        ('{"format": 1, "claims": []}', "no claims"),
    ],
)
def test_other_files_get_a_clear_error(tmp_path, text, complaint):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(verify.InputError, match=complaint):
        verify.report(tmp_path / "results.json")


def test_a_curve_that_lost_a_point_gets_a_clear_error(run, tmp_path):
    saved = json.loads(stored.encode(run))
    saved["claims"][0]["printed"]["plot"]["curves"][0]["y"].pop()
    (tmp_path / "results.json").write_text(json.dumps(saved))
    with pytest.raises(verify.InputError, match="unequal"):
        verify.report(tmp_path)
