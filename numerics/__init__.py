"""The numeric witness: orbits, fits, kernels and spectra. It never sees a formula or a predicted coefficient."""
