"""Run claims: find them, judge each in a worker with a time budget, and gather the results."""
