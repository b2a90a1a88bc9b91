"""Work on one recursion or sequence, with no claim to judge: expand it, iterate it, or fit it."""
