r"""Read LaTeX, as people paste it, into the claim language. The result is text, so that it can be shown as the reading.

The grammar is strict, and knows the declared names: a(1 - x) is a product if a is a number, and a term if it is a
sequence. Whatever has two readings is refused with the cause, as are 1/2n, \sin x/2 and x^23.

    tokens       TeX's tokens, less spacing, sizes and fonts
    lists        n = 1, 2, ... as a range
    vocabulary   the declared names
    symbols      a letter with its accents and scripts, and the name that it stands for
    ornaments    notes, idle braces and rarer spellings
    raised       iterates such as x^{k+1}
    parts        text in the claim language, with only the brackets that it needs
    brackets     where square and curly brackets group
    probes       whether two parts are equal, and whether one is linear
    progressions terms around dots that differ in whole numbers
    dots         a sum or a product written with dots
    neighbours   which two factors may stand side by side
    dot_products products with dots, and the double factorial
    arithmetic   sums, products, fractions, powers and brackets
    reach        what may follow a function, so that it is plain where its argument ends
    calls        built-in functions, with or without brackets
    names        names, terms of sequences, and letters with a standard meaning
    increments   \Delta t as one declared name
    families     f_n(x) and (f \circ g)(x), for declared functions
    gradients    \nabla f(x), and inner products with it
    operators    sums, products and limits
    integrals    integrals, with the differential last or first
    derivatives  quotients of differentials, and primes on brackets
    values       scripts on a bracket or a bar
    conditions   comparisons, congruences and sets
    cases        cases, indicators and matrices
    chains       spaces in a chain of relations that could start a condition
    joints       spaces and words between clauses that leave two readings
    approaches   a limit that is noted on a relation or a remainder
    statements   relations, conditions and lists of equations

>>> translate(r"$x_{n+1} = \frac12 \sin x_n + a(1 - x_n)$", Vocabulary({"a", "n"}, sequences={"x"}, index="n"))
'x(n + 1) = 1/2*sin(x(n)) + a*(1 - x(n))'
"""

from derivations.formulas.latex_reader.statements import translate
from derivations.formulas.latex_reader.tokens import is_latex
from derivations.formulas.latex_reader.vocabulary import Vocabulary

__all__ = ["Vocabulary", "is_latex", "translate"]
