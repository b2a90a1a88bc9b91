import numpy as np
import pytest

from derivations.errors import InputError
from verify import files
from verify.datafiles import read_table

CLEAN = (["n", "value"], [["1", "0.50"], ["2", "-1234.5"]])


@pytest.mark.parametrize(
    "content",
    [
        b"n,value\n1,0.50\n2,-1234.5\n",
        b"\xef\xbb\xbfn;value\r\n1;0,50\r\n;\r\n2;-1.234,5\r\n",
        "Résultats\n\nn\tvalue\n1\t0.50\n2\t−1234.5\n".encode("utf-16"),
        b'My title,,\n"n","value",\n1, 0.50,\n2,"-1,234.5",\n',
        b"# n value\n1   0.50\n2   -1234.5\n",
        b"sep=;\nn;value\n1;0,50\n2;-1234,5",
        b",n,value\n0,1,0.50\n1,2,-1234.5\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    assert read_table(tmp_path / "t.csv") == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\tb\n1,234\t2\n", "decimal or thousands"),
        (b"1;0.5\n2;0,25\n", "both 0.5 and 0,25"),
        (b"1,2.5\n3,4.5\n5,6.5,7\n8,9.5\n", "line 3 has 3 cells"),
        (b"\n\n", "no data"),
        (b"\x93NUMPY broken", "damaged"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(content, message, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv")


def test_pickled_objects_are_never_loaded(tmp_path):
    np.save(tmp_path / "t.npy", np.array([{}], dtype=object))
    with pytest.raises(InputError, match="Python objects"):
        read_table(tmp_path / "t.npy")


def test_a_file_is_replaced_whole_and_only_on_request(tmp_path):
    path = tmp_path / "out.txt"
    files.write_text(path, "first")
    with pytest.raises(InputError, match="--force"):
        files.write_text(path, "second")
    with pytest.raises(KeyboardInterrupt), files.replacing(path, overwrite=True) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "first")]
