"""Judge an identity: by an exact proof where one is found, and by a search in ball arithmetic."""

from verify.judges.pointwise.verdicts import judge

__all__ = ["judge"]
