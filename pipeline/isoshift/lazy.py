"""Public names that load on first use, so that start-up pays only for what it needs."""

import importlib
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any


def load(target: str) -> Any:
    """The object named by `package.module:name`, or a module by its name alone."""
    module_name, _, name = target.partition(":")
    module = importlib.import_module(module_name)
    return getattr(module, name) if name else module


def exports(package: str, targets: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`."""

    def get(name: str) -> Any:
        if name not in targets:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return load(targets[name])

    return get


def make_callable(package: str, target: str) -> None:
    """Let a package stand for the command of its own name, as in `isoshift.simulate(...)`."""

    class CallablePackage(ModuleType):
        @property
        def __wrapped__(self) -> Any:
            return load(target)

        def __call__(self, *arguments: Any, **options: Any) -> Any:
            return self.__wrapped__(*arguments, **options)

    sys.modules[package].__class__ = CallablePackage
