"""Documents made from the results of a run. They read results and compute nothing."""
