"""Judge an asymptotic statement by two witnesses, each of which gives a series for everything that it mentions.

effort      how deep, how precise and to what order each witness works
measured    the numeric witness: blind fits of iterated values
formal      the symbolic witness: the expansion derived from the recursion
witnesses   the series of both, for every name in a claim
unknowns    solves for a statement's unknowns
ruling      what one witness's series say about the statement, remainder included
testimony   each witness's ruling, at the effort that it needs
verdict     joins the two rulings
correction  the statement that is true, for one that is not
account     the derivation, the evidence and the plot, for readers
constants   limits that are fitted blind to many digits
"""

from verify.judges.asymptotic.verdict import judge

__all__ = ["judge"]
