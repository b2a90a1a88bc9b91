"""Measurements on eigenfunctions, and training runs that never see the spectrum which they are compared with."""
