"""Judge statements about every point of a domain, by a proof and by a search in ball arithmetic."""
