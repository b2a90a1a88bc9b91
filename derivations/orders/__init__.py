"""Whether a big-O bound in many parameters follows from stated ones.

In logarithms a bound between products of powers is a linear inequality, and the stated bounds cut out a cone. A bound
follows if its exponents are a non-negative combination of the stated ones (Farkas). Otherwise there is a direction in
the cone along which it breaks. Each log(x) is one more coordinate, tied to x by 1 <= log(x) <= x^a for every a > 0.
"""
