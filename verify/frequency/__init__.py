"""Frequency bias for a user's density: read the request, solve it, and lay out the answer."""
