import itertools
import json
import math

import mpmath
import numpy as np
import pytest

import verify

SINE = list(itertools.accumulate(range(9999), lambda x, _: math.sin(x), initial=1.0))


def is_right(text, true):
    """To within a unit of its last digit."""
    return abs(float(text) - true) <= 10.0 ** -len(text.partition(".")[2])


def test_floats_give_the_logarithm_and_only_their_own_digits(cli, tmp_path):
    np.save(tmp_path / "sine.npy", SINE)
    terms = {t["monomial"]: t for t in json.loads(cli("fit", tmp_path / "sine.npy", "--json").stdout)["terms"]}
    assert is_right(terms["1/sqrt(n)"]["coefficient"], math.sqrt(3))
    assert is_right(terms["log(n)/n^(3/2)"]["coefficient"], -0.3 * math.sqrt(3))
    assert 6 <= terms["1/sqrt(n)"]["digits"] <= 15


def test_more_digits_in_the_data_earn_more_in_the_fit():
    with mpmath.workdps(70):
        sums = list(itertools.accumulate(1 / mpmath.mpf(k) ** 2 for k in range(1, 2000)))
        limits = [verify.fit([mpmath.nstr(s, digits) for s in sums]).limit for digits in (9, 60)]
        assert len(limits[0]) <= 10 < 40 < len(limits[1])
        assert all(abs(mpmath.mpf(text) - mpmath.zeta(2)) < 10.0 ** (2 - len(text)) for text in limits)


@pytest.mark.parametrize("layout", ["{n},{x!r}", "{n};{comma}", "{x!r}\t{n}"])
@pytest.mark.parametrize("depths", [range(1, 200), range(3, 300, 3)])
def test_a_table_is_read_as_people_save_it(tmp_path, layout, depths):
    values = {n: 2 + 5 * 0.9**n for n in depths}
    rows = [layout.format(n=n, x=x, comma=repr(x).replace(".", ",")) for n, x in values.items()]
    (path := tmp_path / "run.csv").write_text("A decaying run\n\n" + "\n".join(rows))
    law = verify.fit(path)
    assert is_right(law.limit, 2)
    assert is_right(law.terms[1]["coefficient"], 5)


def test_depths_may_be_uneven():
    law = verify.fit([(2**k, math.sqrt(2**k + 3)) for k in range(24)])
    assert [(t["monomial"], round(float(t["coefficient"]), 3)) for t in law.terms[:2]] == [
        ("sqrt(n)", 1),
        ("1/sqrt(n)", 1.5),
    ]


def test_noise_has_no_law():
    with pytest.raises(verify.OutOfReach):
        verify.fit(np.random.default_rng(0).random(300))


@pytest.mark.parametrize(
    ("text", "message"),
    [("1\n2\n3", "at least"), ("a,b,c\n" + "0.5,0.25,0.1\n" * 20, "--column"), ("n,x\n" + "1,0.5\n" * 20, "twice"),
     ("n,x\n" + "".join(f"{n},{0.5 if n != 7 else 'nan'}\n" for n in range(20)), "not a finite number")],
)  # fmt: skip
def test_a_bad_table_names_the_cause(cli, tmp_path, text, message):
    (path := tmp_path / "bad.csv").write_text(text)
    ran = cli("fit", path)
    assert (ran.exit_code, message in ran.stderr) == (2, True)
