"""Results that release 0.1.0 wrote still open whole."""

import json
from pathlib import Path

import verify

STORED = Path(__file__).with_name("stored") / "results-0.1.0.json"


def test_the_report_is_built_again_with_every_finding(tmp_path):
    verify.report(STORED, tmp_path / "out", pdf=False)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "8.25261" in page
    assert all(f'id="{claim["id"]}"' in page for claim in json.loads(STORED.read_text())["claims"])
