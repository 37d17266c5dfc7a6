"""Arguments for claims on trained feed-forward networks."""
