"""Checks for test suites. Every pytest run imports this package, so each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nesyformal.testing.assertions import assert_proved
    from nesyformal.testing.encoders import EncoderFailure, EncoderReport, check_encoder

__all__ = ["EncoderFailure", "EncoderReport", "assert_proved", "check_encoder"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(f"{__name__}.{'assertions' if name == 'assert_proved' else 'encoders'}"), name
    )
