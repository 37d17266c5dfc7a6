"""Decision procedures for obligations; they know nothing of theories."""
