"""Networks: data and plain evaluation."""
