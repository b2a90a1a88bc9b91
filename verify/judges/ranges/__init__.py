"""Judge an asymptotic claim for every value in its recursion's ranges.

verdict     joins the analysis of the whole range with the findings at single values
wording     where a claim is true and where it is false, for readers
"""

from verify.judges.ranges.verdict import judge_range

__all__ = ["judge_range"]
