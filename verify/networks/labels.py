"""Labels, and the one rule by which they are classes or regression targets."""

from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from derivations.errors import InputError
from verify.datafiles import counts_rows, is_untitled
from verify.networks import values

MOST_CLASSES = 1000
# How a missing value prints. In an array of text, NumPy has already turned it into that.
_ABSENT = ("", "nan", "<NA>", "NaT")


@dataclass(frozen=True)
class Labels:
    """Floats or text. `categorical` labels were declared to be classes.

    `index` is that of a pandas object, or a list of the names of a file's rows.
    """

    array: np.ndarray
    categorical: bool = False
    index: Any = None

    @classmethod
    def of(cls, source: Any, name: str = "the labels") -> "Labels":
        """From an array, a list, or a pandas Series, Categorical or DataFrame."""
        while (
            hasattr(source, "iloc") and source.ndim == 2 and source.shape[1] > 1 and is_untitled(str(source.columns[0]))
        ):
            source = source.iloc[:, 1:]
        if hasattr(source, "isna") and (absent := np.asarray(source.isna())).any():
            raise values.missing(name, absent)
        array = values.unmasked(source, name, object if isinstance(source, list | tuple) else None)
        types = source.dtypes if hasattr(source, "columns") else [getattr(source, "dtype", None)]
        categorical = array.ndim > 0 and array.size == len(array) and all(hasattr(kind, "categories") for kind in types)
        # Categories may be any objects, such as the intervals of pandas.cut.
        named = categorical and array.dtype.kind not in "biuf"
        if named or (array.ndim and any(isinstance(label, str | bytes) for label in array.flat)):
            array = np.array([_text(label) for label in array.flat], dtype=str).reshape(array.shape)
            if (absent := np.isin(array, _ABSENT)).any():
                raise values.missing(name, absent)
        else:
            array = values.of_array(array, name).floats
        return cls(array, categorical, source.index if hasattr(source, "iloc") else None)

    @property
    def text(self) -> bool:
        return self.array.dtype.kind == "U"

    def lined_up(self, index: Any) -> np.ndarray:
        """In the order of the inputs, whose index that is."""
        if index is None or self.index is None:
            return self.array
        in_file = isinstance(index, list) or isinstance(self.index, list)
        if not in_file and index.equals(self.index):
            return self.array
        wanted, own = ([str(key) if in_file else key for key in each] for each in (index, self.index))
        places = {key: place for place, key in enumerate(own)}
        same = len(places) == len(own) and set(wanted) == set(places)
        # pandas and R number rows that they have no names for, so such an index may or may not mean anything.
        numbered = any(counts_rows(each) if in_file else each == list(range(len(each))) for each in (wanted, own))
        if same and not numbered:
            return self.array[[places[key] for key in wanted]]
        if (numbered and not same) or (in_file and wanted == own):
            return self.array
        if in_file:
            raise InputError(
                "the rows of the labels and of the inputs have different names, or another order. "
                "Save both in the same order, and the labels without the names of their rows"
            )
        raise InputError(
            "the labels and the inputs have different indexes. "
            "Pass labels.loc[x.index] to match them by index, or labels.to_numpy() to match them by position"
        )

    def are_classes(self, classes: bool, regression: bool) -> bool:
        """The flags are the user's word. Without it, whole numbers that repeat could be digits as well as counts."""
        if classes and regression:
            raise InputError(
                "the labels are classes or regression targets. Pass only one of --classes and --regression"
            )
        if regression and self.text:
            raise InputError(f"regression needs numbers, but the labels are text, such as '{self.array.flat[0]}'")
        if classes or regression:
            return classes
        if self.text or self.categorical:
            return True
        count = len(np.unique(self.array))
        if self.array.size == len(self.array) and 2 < count < len(self.array) and (self.array % 1 == 0).all():
            raise InputError(
                f"the labels are {count} whole numbers that repeat, so they may be classes or quantities. "
                "Say which with --classes or --regression (in Python, classes=True or regression=True)"
            )
        return False


def _text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return "" if label is None else str(label)


def one_hot(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and for each label a row with a 1 in its class's column and 0 in the others."""
    classes, which = np.unique(labels.ravel(), return_inverse=True)
    if labels.size != len(labels) or not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(f"classes need one column of labels with 2 to {MOST_CLASSES} different values")
    if classes.dtype.kind == "f" and np.abs(classes).max() >= 2**53:
        raise InputError(
            "float64 cannot tell classes with such large numbers apart. Give them names or smaller numbers"
        )
    if classes.dtype.kind == "U":
        spellings = {normalize("NFKC", name).casefold().rstrip(". ") for name in classes}
        if len(spellings) < len(classes):
            raise InputError(
                f"some classes differ only in letter case or spelling: {', '.join(classes[:12])}. Spell each one way"
            )
    return classes, np.eye(len(classes))[which]
