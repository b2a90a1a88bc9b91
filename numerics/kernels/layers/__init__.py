"""Take every entry of the two kernels through the network, one layer at a time, in float64.

A kernel is held in one of two forms. Plain entries are the quickest. A "gap" is one minus the correlation, and keeps
its relative accuracy when the inputs become alike, which is when plain entries stop telling them apart.

`steps` writes a layer as formulas in `terms`, `queue` holds them back, and `plans` carries them out on `tiles`.
"""
