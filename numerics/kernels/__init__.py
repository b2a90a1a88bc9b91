"""The NNGP and NTK of an infinitely wide network on data, with their spectra and predictions.

`layers` takes all entries through the first layers, in float64. Once the inputs' variances have met, every entry
follows one scalar map, and `tail` goes the rest of the way on a table of it. Either gives a `Gram`: a limit plus a
big-float scale times a float64 matrix. `solving` works on that form for spectra and for training to the end, and `flow`
for a finite time. `spread` and `likelihood` go on from them, and each estimates its own error. `compute` joins these,
and turns to `bigfloat` and `bigfloat_training` where the error is too large.
"""
