"""Reading and printing formulas."""
