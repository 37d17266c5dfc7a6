"""A reader for each value of `[network] type`."""
