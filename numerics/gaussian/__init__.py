"""Gaussian averages of an activation in big floats: its dual T, and the fixed points of the maps that T defines."""
