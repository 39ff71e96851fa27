"""The addresses of modules and resources. No other file builds or splits their text."""

from __future__ import annotations

import json
import re
from collections.abc import Set
from typing import NamedTuple, TypeAlias

from ..lang.diagnostics import error

# Nothing, a count's index, or a for_each key.
Key: TypeAlias = int | str | None
# Module names from the root down: a module as the files have it.
ModulePath: TypeAlias = tuple[str, ...]
# The same with each call's key: one instance of that module.
ModuleAddress: TypeAlias = tuple[tuple[str, Key], ...]

MANAGED = "managed"
DATA = "data"


def key_text(key: Key) -> str:
    if key is None:
        return ""
    if isinstance(key, int):
        return f"[{key}]"
    return "[" + json.dumps(key, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{") + "]"


def key_order(key: Key) -> tuple[int, int, str]:
    return (0, 0, "") if key is None else (1, key, "") if isinstance(key, int) else (2, 0, key)


def module_text(module: ModuleAddress) -> str:
    return ".".join(f"module.{name}{key_text(key)}" for name, key in module)


def module_path(module: ModuleAddress) -> ModulePath:
    return tuple([name for name, _ in module])


def unkeyed(path: ModulePath) -> ModuleAddress:
    return tuple([(name, None) for name in path])


def shared_with(module: ModuleAddress, path: ModulePath) -> ModuleAddress:
    """The deepest module instance round this one that is also round the module at `path`."""
    depth = 0
    while depth < min(len(module), len(path)) and module[depth][0] == path[depth]:
        depth += 1
    return module[:depth]


class BlockAddress(NamedTuple):
    """A resource block, whatever instances it and its modules have."""

    module: ModulePath
    mode: str
    type: str
    name: str

    def __str__(self) -> str:
        return str(self.unkeyed())

    def unkeyed(self) -> Address:
        return Address(unkeyed(self.module), self.mode, self.type, self.name)

    def is_named_by(self, targets: Set[Target]) -> bool:
        """Whether one of these, which have no keys, covers it."""
        return not targets.isdisjoint(Target.containing(self.unkeyed()))


class Address(NamedTuple):
    """One instance of a resource."""

    module: ModuleAddress
    mode: str
    type: str
    name: str
    key: Key = None

    def __str__(self) -> str:
        local = f"{'data.' if self.mode == DATA else ''}{self.type}.{self.name}{key_text(self.key)}"
        return f"{module_text(self.module)}.{local}" if self.module else local

    @property
    def block(self) -> BlockAddress:
        return BlockAddress(module_path(self.module), self.mode, self.type, self.name)

    def order(self) -> tuple[object, ...]:
        """Sorts as Terraform lists: shallow modules first, and index 2 before index 10."""
        modules = [(name, key_order(key)) for name, key in self.module]
        return (len(modules), modules, self.mode, self.type, self.name, key_order(self.key))


Steps: TypeAlias = tuple[tuple[str, Key], ...]


class Target(NamedTuple):
    """A module or a resource, with or without a key, as `-target` and `moved` name one."""

    module: ModuleAddress
    # Mode, type and name.
    resource: tuple[str, str, str] | None = None
    key: Key = None

    def __str__(self) -> str:
        return str(self.address()) if self.resource else module_text(self.module)

    def address(self) -> Address:
        if self.resource is None:
            raise error("Invalid address", f"{self} is a module, but a resource instance is needed here.")
        return Address(self.module, *self.resource, self.key)

    def contains(self, address: Address) -> bool:
        """Whether the instance is this or lies inside it. A last step without a key means every key."""
        if self.resource:
            return (address.module, address[1:4]) == self[:2] and self.key in (None, address.key)
        if not self.module:
            return True
        *outer, (name, key) = self.module
        steps = address.module[: len(self.module)]
        return (
            len(steps) == len(self.module)
            and list(steps[:-1]) == outer
            and steps[-1][0] == name
            and key in (None, steps[-1][1])
        )

    @classmethod
    def containing(cls, address: Address) -> list[Target]:
        """Every target that contains the instance, the narrowest first."""
        module = address.module
        found = [cls(module, address[1:4], key) for key in dict.fromkeys((address.key, None))]
        for depth in reversed(range(len(module))):
            name, own = module[depth]
            found += [cls((*module[:depth], (name, key))) for key in dict.fromkeys((own, None))]
        return found

    def without_keys(self) -> Target:
        return Target(unkeyed(module_path(self.module)), self.resource)

    @classmethod
    def of_steps(cls, steps: Steps) -> Target | None:
        """Read names with their keys, such as `(("module", None), ("db", 0))`. None if malformed."""
        module: list[tuple[str, Key]] = []
        while len(steps) >= 2 and steps[0] == ("module", None):
            module.append(steps[1])
            steps = steps[2:]
        if not steps:
            return cls(tuple(module))
        mode = DATA if steps[0] == ("data", None) else MANAGED
        if steps[0] in (("data", None), ("resource", None)):
            steps = steps[1:]
        if len(steps) != 2 or steps[0][1] is not None:
            return None
        return cls(tuple(module), (mode, steps[0][0], steps[1][0]), steps[1][1])


_STEP = re.compile(r'([^\W\d][\w-]*)(?:\[\s*(?:(\d+)|("(?:[^"\\]|\\.)*"))\s*\])?(?:\.(?=.)|\Z)')


def parse_target(text: str) -> Target:
    steps: list[tuple[str, Key]] = []
    position = 0
    text = text.strip()
    while match := _STEP.match(text, position):
        name, index, quoted = match.groups()
        try:
            key = int(index) if index else _unquote(quoted) if quoted else None
        except ValueError:
            break
        steps.append((name, key))
        position = match.end()
    target = Target.of_steps(tuple(steps)) if steps and position == len(text) else None
    if target is None:
        raise error(
            "Invalid address",
            f'{text!r} is not an address such as module.db, vcd_vm.web[0] or vcd_vm.web["a"].',
        )
    return target


def _unquote(quoted: str) -> str:
    text: str = json.loads(quoted)
    return text.replace("$${", "${").replace("%%{", "%{")


def parse_address(text: str) -> Address:
    return parse_target(text).address()
