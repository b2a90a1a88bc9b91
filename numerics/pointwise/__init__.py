"""Where to look for a counterexample to a statement about every point of a domain."""
