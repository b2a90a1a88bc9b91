"""Wide networks: their phases, and their kernels, spectra and predictions on data."""
