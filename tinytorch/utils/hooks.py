"""What registering a hook returns."""

from tinytorch.core.public import publish
from tinytorch.tensors.history import RemovableHandle

__all__ = ["RemovableHandle"]
publish(__name__, __all__)
