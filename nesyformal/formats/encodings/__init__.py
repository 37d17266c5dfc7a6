"""A reader for each value of `[encoding] type`."""
