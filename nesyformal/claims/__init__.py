"""The trusted judges: each checks an argument for or against a claim."""
