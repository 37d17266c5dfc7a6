"""Formulas and logical systems: data and plain evaluation."""
