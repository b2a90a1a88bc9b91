"""The deep layers, in which all inputs have one variance and so every entry follows the same scalar map.

Only a table of gaps is taken through them, with the derivatives of the kernels in the starting gap. Integrating those
gives the differences between entries to full relative accuracy, however far they have sunk below the entries.
"""
