"""Exact proofs of identities and inequalities. Every method is sound, none is complete, and all are bounded in effort.

`prover.prove` is the way in. A proof covers every point of the domain at which the formulas are defined.
"""
