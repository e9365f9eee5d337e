"""The built-in data sets. This package imports `io`, and `io` must not import it."""
