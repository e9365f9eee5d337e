"""The exception type for user errors."""


class InputError(ValueError):
    """Invalid arguments or input data. The message states the cause and the remedy."""
