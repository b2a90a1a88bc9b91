import json

import pytest

from derivations.claims.loader import load
from verify.quantities import quantity_scope
from verify.running.claim import Settings, judge_claim


@pytest.fixture
def judge(tmp_path):
    """Judge a statement as `approach`, or about the orbit of `steps`, which maps a name to its start and its step."""

    def result(statement, approach=None, *, unknowns=(), **steps):
        lines = ["[claim.it]", f'asymptotic = "{statement}"', f"unknowns = {json.dumps(list(unknowns))}"]
        lines += [f'as = "{approach}"'] if approach else ['of = "r"', "[recursion.r]", 'index = "n"', "start.n = 1"]
        for name, (start, step) in steps.items():
            lines += [f'start.{name} = "{start}"', f'step.{name} = "{step}"']
        (path := tmp_path / "claim.toml").write_text("\n".join(lines))
        return judge_claim(load(path, quantity_scope()).claims[0], Settings(digits=10))

    return result
