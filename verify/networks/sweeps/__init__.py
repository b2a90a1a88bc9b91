"""Condition numbers and test accuracy over a grid of depths, variances and ridges."""
