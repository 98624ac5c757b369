"""The old typed constructors, such as `FloatTensor`. Each stands for a dtype and a kind of device at once."""

from __future__ import annotations

from typing import Any

from tinytorch.core import dtypes
from tinytorch.core.devices import CPU, SIMULATOR_HINT, gpus, resolve
from tinytorch.graph.tensor_base import wrap
from tinytorch.tensors.factory import legacy_array
from tinytorch.tensors.tensor import Tensor


class TensorType(type):
    """Calling such a class makes a plain Tensor, and `isinstance` looks at a tensor's dtype and device.

    >>> torch.IntTensor([1, 2]), isinstance(torch.ones(1), torch.FloatTensor)
    (tensor([1, 2], dtype=torch.int32), True)
    """

    dtype: dtypes.dtype
    is_cuda = False

    @property
    def _name(cls) -> str:
        return f"torch.{'cuda.' * cls.is_cuda}{cls.__name__}"

    def __call__(cls, *arguments: Any) -> Tensor:
        if cls.is_cuda and not gpus.count:
            raise TypeError(
                f"type {cls._name} not available. Torch not compiled with CUDA enabled. {SIMULATOR_HINT}"
            )
        if len(arguments) == 1 and isinstance(given := arguments[0], Tensor):
            if given.type() != cls._name:
                raise TypeError(
                    f"{cls.__name__}() expected a {cls._name}, not a {given.type()}. Use .to({cls.dtype})."
                )
            return given[...]
        return wrap(legacy_array(cls.__name__, arguments, cls.dtype), resolve("cuda") if cls.is_cuda else CPU)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance.type() == cls._name

    def __repr__(cls) -> str:
        return f"<class '{cls._name}'>"


class HalfTensor(metaclass=TensorType):
    dtype = dtypes.float16


class FloatTensor(metaclass=TensorType):
    dtype = dtypes.float32


class DoubleTensor(metaclass=TensorType):
    dtype = dtypes.float64


class ByteTensor(metaclass=TensorType):
    dtype = dtypes.uint8


class CharTensor(metaclass=TensorType):
    dtype = dtypes.int8


class ShortTensor(metaclass=TensorType):
    dtype = dtypes.int16


class IntTensor(metaclass=TensorType):
    dtype = dtypes.int32


class LongTensor(metaclass=TensorType):
    dtype = dtypes.int64


class BoolTensor(metaclass=TensorType):
    dtype = dtypes.bool_
