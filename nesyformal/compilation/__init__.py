"""Knowledge compilation: formulas become flat circuits, on which counting takes linear time."""

import lazy_loader

# Late, so that a certificate checker can use flat circuits without loading the compiler.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
