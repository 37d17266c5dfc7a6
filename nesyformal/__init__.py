"""A model checker for neuro-symbolic AI."""

__version__ = "0.1.0"
