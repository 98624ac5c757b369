"""Lists and dictionaries whose contents a module can see.

A layer kept in a plain Python list is invisible to `parameters()`, so it is never trained, moved or saved.
These containers register each item as an attribute, under its position or its key.
"""

from __future__ import annotations

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from itertools import groupby
from typing import Any, Self

from tinytorch.nn.module import Module
from tinytorch.nn.parameter import Parameter
from tinytorch.tensors import Tensor

__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]


def _position(index: int, length: int) -> int:
    if not -length <= operator.index(index) < length:
        raise IndexError(f"index {index} is out of range for {length} items")
    return operator.index(index) % length


class _ModuleSequence(Module):
    """What `Sequential` and `ModuleList` share: children that are reached by position."""

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        attributes = vars(self)
        return iter([attributes[name] for name, kind in self._member_kinds.items() if kind == "module"])

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(OrderedDict(list(self._modules.items())[index]))
        modules = list(self)
        return modules[_position(index, len(modules))]

    def __setitem__(self, index: int, module: Module) -> None:
        self.add_module(self._name_at(index), module)

    def __delitem__(self, index: int | slice) -> None:
        modules = list(self)
        del modules[index if isinstance(index, slice) else _position(index, len(modules))]
        self._renumber(modules)

    def __iadd__(self, modules: Iterable[Module]) -> Self:
        return self.extend(modules)

    def append(self, module: Module) -> Self:
        self.add_module(str(len(self)), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        if not isinstance(modules, Iterable):
            raise TypeError(
                f"{type(self).__name__} wants an iterable of modules, not {type(modules).__name__}"
            )
        for module in list(modules):
            self.append(module)
        return self

    def insert(self, index: int, module: Module) -> Self:
        modules = list(self)
        self.append(module)  # this checks the newcomer before anything moves
        modules.insert(index, module)
        self._renumber(modules)
        return self

    def pop(self, key: int | slice) -> Any:
        removed = self[key]
        del self[key]
        return removed

    def _name_at(self, index: int) -> str:
        names = list(self._modules)
        return names[_position(index, len(names))]

    def _renumber(self, modules: list[Module]) -> None:
        self._modules.clear()
        self._modules.update({str(position): module for position, module in enumerate(modules)})

    def _slice(self, modules: OrderedDict[str, Module]) -> Self:
        raise NotImplementedError


class Sequential(_ModuleSequence):
    """Calls its modules in order, each on the output of the one before. An `OrderedDict` gives them names."""

    def __init__(self, *args: Module | OrderedDict[str, Module]) -> None:
        super().__init__()
        named: Mapping[str, Any] = {str(position): module for position, module in enumerate(args)}
        if len(args) == 1 and isinstance(args[0], OrderedDict):
            named = args[0]
        for name, module in named.items():
            self.add_module(name, module)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input

    def __add__(self, other: Sequential) -> Sequential:
        if not isinstance(other, Sequential):
            raise ValueError(f"Only a Sequential can be added to a Sequential, not {type(other).__name__}.")
        return Sequential(*self, *other)

    def _slice(self, modules: OrderedDict[str, Module]) -> Self:
        return type(self)(modules)


class ModuleList(_ModuleSequence):
    """A list of modules. It has no `forward`: your own code decides how to call them."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def __getitem__(self, index: int | slice) -> Any:
        if type(index) is int and self._member_kinds.get(name := str(index)) == "module":
            return vars(self)[name]  # each is named after its position
        return super().__getitem__(index)

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    def _slice(self, modules: OrderedDict[str, Module]) -> Self:
        return type(self)(list(modules.values()))

    def _child_lines(self) -> list[str]:
        lines, first = [], 0
        for text, run in groupby(map(repr, self)):
            count = len(list(run))
            lines.append(
                f"({first}-{first + count - 1}): {count} x {text}" if count > 1 else f"({first}): {text}"
            )
            first += count
        return lines


class _Dictionary(Module):
    """What `ModuleDict` and `ParameterDict` share. Each supplies `keys` and `__setitem__`."""

    def keys(self) -> KeysView[str]:
        raise NotImplementedError

    def __setitem__(self, key: str, value: Any) -> None:
        raise NotImplementedError

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return getattr(self, key)

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        delattr(self, key)

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def values(self) -> list[Any]:
        return [self[key] for key in self]

    def items(self) -> list[tuple[str, Any]]:
        return [(key, self[key]) for key in self]

    def update(self, items: Mapping[str, Any] | Iterable[Any]) -> None:
        for key, value in dict(items).items():
            self[key] = value

    def pop(self, key: str) -> Any:
        removed = self[key]
        del self[key]
        return removed

    def clear(self) -> None:
        for key in list(self):
            del self[key]


class ModuleDict(_Dictionary):
    """A dictionary of modules, in the order in which they were added."""

    def __init__(self, modules: Mapping[str, Module] | Iterable[Any] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def keys(self) -> KeysView[str]:
        return self._modules.keys()

    def __setitem__(self, key: str, value: Module) -> None:
        self.add_module(key, value)


class ParameterDict(_Dictionary):
    """A dictionary of parameters. A plain tensor that is put in becomes a `Parameter`."""

    def __init__(self, parameters: Mapping[str, Any] | Iterable[Any] | None = None) -> None:
        super().__init__()
        self._keys: dict[str, None] = {}
        if parameters is not None:
            self.update(parameters)

    def keys(self) -> KeysView[str]:
        return self._keys.keys()

    def __setitem__(self, key: str, value: Any) -> None:
        if isinstance(value, Tensor) and key not in self:
            self.register_parameter(key, None)  # refuses a key such as "keys" or "a.b"
        setattr(self, key, _as_parameter(value))
        self._keys[key] = None

    def __delitem__(self, key: str) -> None:
        super().__delitem__(key)
        del self._keys[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def update(self, items: Mapping[str, Any] | Iterable[Any]) -> None:
        """As in PyTorch, the keys of a plain `dict` are added in sorted order."""
        unordered = isinstance(items, Mapping) and not isinstance(items, OrderedDict)
        super().update(sorted(dict(items).items()) if unordered else items)

    def extra_repr(self) -> str:
        return "\n".join(_describe(key, value, Tensor.type) for key, value in self.items())


class ParameterList(Module):
    """A list of parameters. A plain tensor that is put in becomes a `Parameter`."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return type(self)(list(self)[index])
        return getattr(self, str(_position(index, len(self))))

    def __setitem__(self, index: int, value: Any) -> None:
        setattr(self, str(_position(index, len(self))), _as_parameter(value))

    def __iadd__(self, values: Iterable[Any]) -> Self:
        return self.extend(values)

    def append(self, value: Any) -> Self:
        setattr(self, str(len(self)), _as_parameter(value))
        self._size += 1
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        if isinstance(values, Tensor) or not isinstance(values, Iterable):
            raise TypeError(f"ParameterList wants an iterable of parameters, not {type(values).__name__}")
        for value in list(values):
            self.append(value)
        return self

    def extra_repr(self) -> str:
        return "\n".join(_describe(key, value, lambda tensor: tensor.dtype) for key, value in enumerate(self))


def _as_parameter(value: Any) -> Any:
    return Parameter(value) if isinstance(value, Tensor) and not isinstance(value, Parameter) else value


def _describe(key: str | int, value: Any, type_of: Callable[[Tensor], object]) -> str:
    if not isinstance(value, Tensor):
        return f"  ({key}): Object of type: {type(value).__name__}"
    size = "x".join(map(str, value.shape))
    place = f" ({value.device})" if value.is_cuda else ""
    return f"  ({key}): Parameter containing: [{type_of(value)} of size {size}{place}]"
