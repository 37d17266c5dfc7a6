"""All that needs torch. Each name is imported when it is first used."""

from importlib.util import find_spec

import lazy_loader

if find_spec("torch") is None:
    raise ModuleNotFoundError(
        'nesyformal.learning needs the `torch` extra; run: pip install torch (in a clone, pip install ".[torch]")',
        name="torch",
    )

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
