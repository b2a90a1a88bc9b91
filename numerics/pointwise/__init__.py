"""Numbers for statements about every point of a domain: where to look, and sums, integrals and matrices in balls."""
