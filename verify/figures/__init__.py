"""The data of the figures in each built-in paper's report."""
