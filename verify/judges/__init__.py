"""One judge for each kind of statement. Each turns a statement and a case into a `Finding`."""
