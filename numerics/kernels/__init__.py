"""The NNGP and NTK of an infinitely wide network on data, with their spectra and predictions."""
