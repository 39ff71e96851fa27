"""What a user says on the Ansible side: `groundwork_groups` and `groundwork_ssh`, checked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ..config.addresses import Key
from ..config.patterns import AddressPattern
from ..lang.diagnostics import GroundworkError, did_you_mean, error
from ..state.model import Json, StoredOutput
from .model import Host
from .settings import SETTINGS, checked

_GROUP_NAME = re.compile(r"\w[\w.-]*")


class Selector:
    """Picks hosts by address patterns, and remembers which patterns never matched."""

    def __init__(self, patterns: Json, place: str) -> None:
        self.place = place
        try:
            self._patterns = [AddressPattern(text) for text in _as_list(patterns)]
        except GroundworkError as problem:
            raise error(f"Invalid address pattern in {place}", problem.diagnostics[0].detail) from None
        self._used: set[AddressPattern] = set()

    def picks(self, host: Host) -> bool:
        matching = [each for each in self._patterns for address in host.addresses if each.matches(address)]
        self._used.update(matching)
        return bool(matching)

    def unused(self) -> list[AddressPattern]:
        return [pattern for pattern in self._patterns if pattern not in self._used]


class FromOutput(NamedTuple):
    """`{output: name}`. A map or a list holds a value for each host."""

    name: str

    def value_for(self, host: Host, outputs: Mapping[str, StoredOutput]) -> Json:
        output = outputs.get(self.name)
        if output is None:
            raise error(
                "No such output",
                f'groundwork_ssh needs the output "{self.name}", which is not in the state.'
                + did_you_mean(self.name, outputs),
            )
        if output.sensitive:
            raise error(
                "Sensitive output in groundwork_ssh",
                f'The output "{self.name}" is sensitive, and the inventory holds no secrets. '
                "For a private key, write it to a file and output the file's path.",
            )
        if isinstance(output.value, dict):
            address = host.addresses[0]
            keys = (host.name, str(address), str(_instance_key(host)), host.machine and host.machine.name)
            return next((output.value[key] for key in keys if key in output.value), None)
        if isinstance(output.value, list):
            index = _instance_key(host)
            return output.value[index] if isinstance(index, int) and index < len(output.value) else None
        return output.value


class SshRule:
    def __init__(self, rule: Json, place: str) -> None:
        if not isinstance(rule, dict):
            raise error(f"Invalid {place}", "It must be a mapping of settings, such as `user: debian`.")
        if rule.get("match", "*") is None:
            raise error(f"Invalid {place}", "`match` is empty. Give patterns, or leave it out for all hosts.")
        self.selector = Selector(rule.get("match", "*"), f"{place}.match")
        self._place = place
        self._fixed: dict[str, Json] = {}
        self._from_outputs: dict[str, FromOutput] = {}
        for name, value in rule.items():
            if name == "match":
                continue
            if name not in SETTINGS:
                raise error(
                    f"Invalid {place}",
                    f'There is no setting "{name}".{did_you_mean(str(name), ["match", *SETTINGS])}',
                )
            if isinstance(value, dict) and list(value) == ["output"] and name != "options":
                self._from_outputs[name] = FromOutput(str(value["output"]))
            else:
                # Null takes back what an earlier rule set.
                self._fixed[name] = None if value is None else checked(name, value, place)

    def settings_for(
        self, host: Host, outputs: Mapping[str, StoredOutput], warn: Callable[[str], None]
    ) -> Json:
        settings = dict(self._fixed)
        for name, source in self._from_outputs.items():
            value = source.value_for(host, outputs)
            if value not in (None, ""):
                settings[name] = checked(name, value, f'the output "{source.name}"')
            elif isinstance(outputs[source.name].value, dict | list):
                warn(f'{self._place}.{name}: the output "{source.name}" has no value for {host.name}.')
        return settings


class HostMapping:
    def __init__(self, groups: Json = None, ssh: Json = None) -> None:
        if not isinstance(groups, dict | None):
            raise error("Invalid groundwork_groups", "It must map group names to lists of address patterns.")
        for name in groups or ():
            if not isinstance(name, str) or not _GROUP_NAME.fullmatch(name) or name in ("all", "ungrouped"):
                raise error("Invalid groundwork_groups", f"{name!r} cannot be the name of a group.")
        self.groups = {
            name: Selector(patterns, f"groundwork_groups.{name}") for name, patterns in (groups or {}).items()
        }
        self.ssh = [SshRule(rule, f"groundwork_ssh[{index}]") for index, rule in enumerate(_as_list(ssh))]

    def unmatched(self) -> Iterable[str]:
        """Ask once every host has been offered to every selector."""
        for selector in (*self.groups.values(), *(rule.selector for rule in self.ssh)):
            for pattern in selector.unused():
                yield f"The pattern {pattern} in {selector.place} matches no host."


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _instance_key(host: Host) -> Key:
    """The resource's count index or for_each key or, when it has none, that of the nearest module."""
    address = host.addresses[0]
    keys = (address.key, *(key for _, key in reversed(address.module)))
    return next((key for key in keys if key is not None), None)
