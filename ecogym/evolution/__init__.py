"""Selection, crossover, mutation and the generation loop, for any genome."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
