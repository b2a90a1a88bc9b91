"""What the numeric side raises."""


class DataError(ValueError):
    """The user's numbers are at fault. The message names the cause and the remedy."""


class OutOfReach(ArithmeticError):
    """The digits cannot be had within the limits on depth, precision or time. The message says why."""
