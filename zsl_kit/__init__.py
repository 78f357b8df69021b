"""Learn, inspect and rerun zero-shot learning.

The public names are listed in ``__init__.pyi``, where editors find them. They load on first use, so that
``import zsl_kit`` does not wait for torch.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
