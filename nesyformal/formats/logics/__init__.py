"""A reader for each value of `[knowledge] logic`."""
