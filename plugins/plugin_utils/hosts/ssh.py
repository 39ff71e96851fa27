"""How to reach each host: its address, its login, its bastion, and how its key comes to be trusted."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..lang.diagnostics import GroundworkError, error
from ..state.model import Json, StoredOutput
from .mapping import SshRule
from .model import Host, Inventory, Nic
from .names import digest
from .settings import checked

_VARIABLES = {
    "host": "ansible_host",
    "port": "ansible_port",
    "user": "ansible_user",
    "private_key_file": "ansible_ssh_private_key_file",
}
# Kubespray's keys.
_METADATA = {"ssh_user": "user", "ssh_port": "port"}
# Not ansible_ssh_common_args, which users keep in group_vars and a host variable would silently replace.
_ARGUMENT_VARIABLES = ("ansible_ssh_extra_args", "ansible_scp_extra_args", "ansible_sftp_extra_args")
# What a bastion given only by its address shares with the host behind it.
_SHARED_WITH_BASTION = (
    "user",
    "private_key_file",
    "agent",
    "host_key_checking",
    "known_hosts_file",
    "config_file",
)
_BASTION_LOGIN = ("port", "user", "private_key_file")
_PLAIN_ID = re.compile(r"[a-z0-9:._-]+")


class Connections:
    """Sets the connection variables of every host. Relative paths start at `folder`."""

    def __init__(
        self,
        inventory: Inventory,
        rules: Sequence[SshRule],
        outputs: Mapping[str, StoredOutput],
        folder: Path,
    ) -> None:
        self._hosts = inventory.hosts
        self._warn = inventory.warnings.append
        self._rules = rules
        self._outputs = outputs
        self._folder = folder
        self._bastions: dict[str, Host] = {}
        self._settings = {host.name: self._settings_of(host) for host in self._hosts.values()}

    def set_variables(self) -> None:
        for host in self._hosts.values():
            settings, variables = self._settings[host.name], host.variables
            for name, variable in _VARIABLES.items():
                if name in settings:
                    variables[variable] = self._text(settings[name]) if name != "port" else settings[name]
            if "ip" in settings:
                variables.setdefault("ip", settings["ip"])
            arguments = self._arguments(settings, (host.name,))
            if not arguments:
                continue
            text = shlex.join(arguments)
            for variable in _ARGUMENT_VARIABLES:
                variables[variable] = f"{variables[variable]} {text}" if variable in variables else text
            # Ansible shares connections by address, which a replaced machine or another network reuses.
            route = digest(f"{settings.get('id')} {settings.get('host', host.name)} {text}", 16)
            variables.setdefault("ansible_control_path", f"%(directory)s/{route}-%%p-%%r")

    def _settings_of(self, host: Host) -> dict[str, Json]:
        """Metadata, under an `ansible_host` resource's variables, under each matching rule in turn."""
        settings: dict[str, Json] = {}
        machine = host.machine
        if machine:
            for key, name in _METADATA.items():
                if machine.metadata.get(key):
                    settings[name] = self._from_cloud(
                        name, machine.metadata[key], f"the metadata of {host.name}"
                    )
        for name, variable in _VARIABLES.items():
            if host.variables.get(variable):
                settings[name] = checked(name, host.variables[variable], str(host.addresses[-1]))
        for rule in self._rules:
            if rule.selector.picks(host):
                settings |= rule.settings_for(host, self._outputs, self._warn)
        if machine:
            source = f"the network of {host.name}"
            login = _nic(host, machine.nics, settings.get("nic"))
            cluster = _nic(host, machine.nics, settings.get("cluster_nic"))
            settings["id"] = machine.id
            settings["ip"] = cluster and self._from_cloud("host", cluster.ip, source)
            if not settings.get("host"):
                settings["host"] = login and self._from_cloud("host", login.public_ip or login.ip, source)
        return {name: value for name, value in settings.items() if value is not None}

    def _from_cloud(self, name: str, value: Json, source: str) -> Json:
        """One machine's bad value must not take the whole inventory down."""
        try:
            return value and checked(name, value, source)
        except GroundworkError as problem:
            self._warn(f"{problem} It is ignored.")
            return None

    def _text(self, value: Json) -> str:
        if isinstance(value, Path):
            # Path.expanduser raises for an unknown user.
            return str(self._folder / os.path.expanduser(value))  # noqa: PTH111
        return str(value)

    def _arguments(self, settings: Mapping[str, Json], route: tuple[str, ...]) -> list[str]:
        # ssh keeps the first value that it is given, so the user's own options lead.
        options = [*settings.get("options", {}).items(), *_trust(settings)]
        if "known_hosts_file" in settings:
            options.append(("UserKnownHostsFile", f'"{self._text(settings["known_hosts_file"])}"'))
        agent = settings.get("agent")
        if agent is not None:
            socket = {True: "SSH_AUTH_SOCK", False: "none"}.get(agent) or f'"{self._text(agent)}"'
            options.append(("IdentityAgent", socket))
        if proxy := self._proxy_command(settings, route):
            options.append(("ProxyCommand", proxy))
        arguments = ["-F", self._text(settings["config_file"])] if "config_file" in settings else []
        for name, value in options:
            arguments += ("-o", f"{name}={value}")
        return arguments

    def _proxy_command(self, settings: Mapping[str, Json], route: tuple[str, ...]) -> str | None:
        """Not ProxyJump, which hands neither the key nor the checking of host keys on to the bastion."""
        if "bastion_machine" in settings:
            bastion = self._bastion(settings["bastion_machine"])
            if bastion.name == route[-1]:
                return None
            if bastion.name in route:
                raise error(
                    "Bastions form a circle", " is reached through ".join((*route, bastion.name)) + "."
                )
            route = (*route, bastion.name)
            hop = {"host": bastion.name, **self._settings[bastion.name]}
            checked("host", hop["host"], f"the bastion {bastion.addresses[0]}")
        elif "bastion" in settings and settings["bastion"] != settings.get("host"):
            hop = {name: settings[name] for name in _SHARED_WITH_BASTION if name in settings}
            hop |= {"host": settings["bastion"], "by_address": True}
        else:
            return None
        hop |= {name: settings[f"bastion_{name}"] for name in _BASTION_LOGIN if f"bastion_{name}" in settings}
        command = ["ssh", "-o", "BatchMode=yes", *self._arguments(hop, route)]
        for name, flag in zip(_BASTION_LOGIN, ("-p", "-l", "-i"), strict=True):
            if name in hop:
                command += (flag, self._text(hop[name]))
        # The outer ssh expands every % in the command, also those meant for a further hop.
        return f"{shlex.join(command).replace('%', '%%')} -W '[%h]:%p' {hop['host']}"

    def _bastion(self, pattern: Json) -> Host:
        if pattern.text not in self._bastions:
            found = next((h for h in self._hosts.values() if any(map(pattern.matches, h.addresses))), None)
            if found is None:
                raise error("No such bastion", f"The bastion_machine {pattern} matches no host.")
            self._bastions[pattern.text] = found
        return self._bastions[pattern.text]


def _trust(settings: Mapping[str, Json]) -> list[tuple[str, str]]:
    checking = settings.get("host_key_checking")
    if checking == "strict":
        return [("StrictHostKeyChecking", "yes")]
    identity = settings.get("id")
    if checking == "ssh_config" or not (identity or checking or settings.get("by_address")):
        return []
    options = [("StrictHostKeyChecking", "accept-new")]
    if identity:
        # Under its id, a replaced machine is new at an old address, and a changed key is still refused.
        alias = identity if _PLAIN_ID.fullmatch(identity) else digest(identity, 32)
        options += [("HostKeyAlias", f"groundwork-{alias}"), ("CheckHostIP", "no")]
    return options


def _nic(host: Host, nics: Sequence[Nic], choice: int | str | None) -> Nic | None:
    if choice is None:
        addressed = [nic for nic in nics if nic.ip]
        return next((nic for nic in addressed if nic.primary), addressed[0] if addressed else None)
    for index, nic in enumerate(nics):
        if choice in (index, nic.network):
            return nic
    present = ", ".join(f"{index} ({nic.network})" for index, nic in enumerate(nics)) or "none"
    raise error(
        "No such NIC", f"groundwork_ssh asks for NIC {choice!r} of {host.name}, which has: {present}."
    )
