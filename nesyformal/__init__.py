"""A model checker for neuro-symbolic AI.

`__init__.pyi` lists the public names, for type checkers and for the loader, which imports each on first use.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
