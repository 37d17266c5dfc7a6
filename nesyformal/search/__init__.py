"""Finds the arguments that the judges check. Nothing here is trusted."""
