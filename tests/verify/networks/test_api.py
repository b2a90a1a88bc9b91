import json

import mpmath
import numpy as np
import pytest
from click.testing import CliRunner

import verify
from verify.cli import main

RANDOM = np.random.default_rng(3)
X, TEST, Y = RANDOM.normal(size=(6, 4)), RANDOM.normal(size=(2, 4)), np.array([1.0, -1, 1, -1, 1, -1])
ERF = {"activation": "erf", "sigma_w2": 1.5, "sigma_b2": 0.2, "depth": 3}
CHAOTIC = ERF | {"sigma_w2": 9, "depth": 3000, "normalize": True}


def run(*arguments, network=ERF):
    flags = [f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}" for name, value in network.items()]
    return CliRunner().invoke(main, [*map(str, arguments), *flags], catch_exceptions=False)


def test_a_shallow_network_agrees_with_numpy():
    kernel = verify.kernel(np.vstack([X, TEST]), **ERF).ntk
    train, labels = kernel[:6, :6] + 0.01 * np.eye(6), np.column_stack([Y, np.arange(6)])
    wanted = kernel[6:, :6] @ np.linalg.solve(train, labels)
    np.testing.assert_allclose(verify.predict(X, labels, TEST, ridge=0.01, **ERF).ntk, wanted, rtol=1e-10)
    assert float(verify.spectrum(X, ridge=0.01, **ERF).ntk.kappa) == pytest.approx(np.linalg.cond(train), rel=1e-10)


def test_a_large_spectrum_agrees_with_numpy():
    x = RANDOM.normal(size=(300, 20))
    assert float(verify.spectrum(x, **ERF).nngp.kappa) == pytest.approx(
        np.linalg.cond(verify.kernel(x, **ERF).nngp), rel=1e-9
    )


def test_a_training_input_gets_its_own_label_deep_in_the_chaotic_phase():
    found = verify.predict(X, Y, np.vstack([X[1], TEST[0]]), **CHAOTIC)
    assert abs(found.ntk[0] + 1) < 1e-9
    assert 0 < abs(found.ntk[1]) < mpmath.mpf("1e-400")


def test_nearly_equal_inputs_go_to_big_floats():
    x = np.vstack([X, X[0] + 1e-9])
    near, nearer = (
        verify.spectrum(x, **ERF).nngp,
        verify.spectrum(np.vstack([X, X[0] + (x[-1] - X[0]) / 2]), **ERF).nngp,
    )
    assert near.digits >= 12
    assert float(near.lambda_min / nearer.lambda_min) == pytest.approx(4, rel=1e-5)


def test_values_beyond_float64_are_never_written_as_inf_or_zero(tmp_path):
    for name, array in (("x", X), ("y", Y), ("t", TEST)):
        np.save(tmp_path / name, array)
    result = run("kernel", tmp_path / "x.npy", "-o", tmp_path / "k.npz", network=CHAOTIC)
    assert "beyond the range of float64" in result.stderr
    with np.load(tmp_path / "k.npz") as saved:
        assert set(saved) == {"nngp", "ntk_mantissa", "ntk_exponent"}
        assert saved["ntk_exponent"][0, 0] > 1024 > saved["ntk_exponent"][0, 1]
    with pytest.raises(verify.OutOfReach, match="frexp"):
        _ = verify.kernel(X, **CHAOTIC).ntk
    result = run(
        "predict",
        tmp_path / "x.npy",
        "--labels",
        tmp_path / "y.npy",
        "--test",
        tmp_path / "t.npy",
        "--json",
        network=CHAOTIC,
    )
    assert all(0 < abs(mpmath.mpf(value)) < mpmath.mpf("1e-400") for value in json.loads(result.stdout)["ntk"])


def test_classes_come_from_a_named_column_and_columns_match_by_name(tmp_path):
    names = np.array(["cat", "dog", "eel"] * 2)
    rows = [f"{name};{';'.join(map(repr, row))}" for name, row in zip(names, X.tolist(), strict=True)]
    (tmp_path / "train.csv").write_text("\n".join(["Kind;a;b;c;d", *rows]).replace(".", ","))
    np.savetxt(tmp_path / "test.csv", X[1:3, ::-1] + 0.01, delimiter=",", header="d,c,b,a", comments="")
    result = run("predict", tmp_path / "train.csv", "--labels", "kind", "--test", tmp_path / "test.csv", "--json")
    found = json.loads(result.stdout)
    assert found["predicted"] == {"nngp": ["dog", "eel"], "ntk": ["dog", "eel"]}
    np.testing.assert_allclose(found["ntk"], verify.predict(X, names, X[1:3] + 0.01, **ERF).ntk, rtol=1e-7)


def test_arrays_are_found_in_an_npz_by_their_usual_names(tmp_path):
    np.savez(path := tmp_path / "data.npz", x_train=X, y_train=Y, x_test=TEST)
    wanted = verify.predict(X, Y, TEST, **ERF).nngp
    assert (verify.predict(path, "y_train", path, **ERF).nngp == wanted).all()
    assert (verify.predict(f"{path}:x_train", path, f"{path}:x_test", **ERF).nngp == wanted).all()


@pytest.mark.parametrize(
    ("row", "changes", "message"),
    [
        (X[1], {}, "rows 2 and 7 .* are equal"),
        (-X[1], {"sigma_b2": 0}, "rows 2 and 7 .* opposite"),
        (2 * X[1], {"normalize": True}, "rows 2 and 7 .* parallel"),
        (2 * X[1], {"activation": "relu", "sigma_b2": 0}, "singular .* rows 2 and 7"),
        (0 * X[1], {"sigma_b2": 0}, "row 7 .* zero"),
        (0 * X[1], {"normalize": True}, "row 7 .* cannot be normalised"),
        (1e200 * X[1], {}, "row 7 .* outside the limits"),
        (np.nan * X[1], {}, "row 7 .* not finite"),
    ],
)
def test_a_singular_or_faulty_row_is_named(row, changes, message):
    with pytest.raises(ValueError, match=message):
        verify.spectrum(np.vstack([X, row]), **ERF | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"depth": "1e12"}, "depth must be"),
        ({"depth": 2.5}, "depth must be"),
        ({"sigma_w2": -1}, "must be positive"),
        ({"dropout": 0}, "probability"),
        ({"conv": 3}, "--shape"),
        ({"readout": "pool"}, "--conv"),
        ({"layer_norm": True}, "--residual"),
    ],
)
def test_bad_options_exit_with_two(changes, message, tmp_path):
    np.save(tmp_path / "x.npy", X)
    result = run("spectrum", tmp_path / "x.npy", network=ERF | changes)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_limits_on_size_and_depth():
    with pytest.raises(verify.DataError, match="past the limit"):
        verify.kernel(np.ones((30_000, 1)), **ERF)
    with pytest.raises(verify.OutOfReach, match="limited to depth 100,000"):
        verify.kernel(X, activation="relu", sigma_w2=2, sigma_b2=0.1, depth="1e8")
