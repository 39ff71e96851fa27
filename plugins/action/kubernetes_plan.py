from __future__ import annotations

import os.path
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ..modules.kubernetes_plan import DOCUMENTATION
from ..plugin_utils.adapter import ControllerAction, documented_options, plain, validated
from ..plugin_utils.kubernetes.plan import make_plan, refuse
from ..plugin_utils.kubernetes.settings import PREFIX, Settings
from ..plugin_utils.kubernetes.topology import read_hosts

_SETTINGS = {field.name: {"type": str(field.type).partition("[")[0]} for field in fields(Settings)}
_SETTINGS["certificate_names"]["elements"] = "str"
_EMPTY = {"str": "", "int": 0, "list": [], "dict": {}}


class ActionModule(ControllerAction):
    ARGUMENTS = documented_options(DOCUMENTATION)

    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        hostvars, present = task_vars["hostvars"], plain(task_vars["ansible_play_batch"])
        groups = {
            name: plain(task_vars["groups"].get(name, [])) for name in ("kube_control_plane", "kube_node")
        }
        known = {name: hostvars[name] for members in groups.values() for name in members}
        refuse(
            f"{name} is in neither kube_control_plane nor kube_node" for name in present if name not in known
        )

        wishes = {name: plain(known[name][arguments["wishes"]]) for name in present}
        reports = {name: plain(known[name][arguments["reports"]]["report"]) for name in present}
        # Of a host that is not in this run, only the inventory can tell.
        variables = {
            name: {
                key: str(plain(wishes.get(name, {}).get(key, found.get(key))) or "")
                for key in ("ip", "ansible_host", f"{PREFIX}node_name")
            }
            for name, found in known.items()
        }
        settings = self._settings({name: wish["settings"] for name, wish in wishes.items()})
        etcd = plain(task_vars["groups"].get("etcd", []))
        plan = make_plan(settings, read_hosts(groups, variables, reports), etcd)
        for name, report in reports.items():
            for firewall in report["firewalls"] if not report["record"] else ():
                self._display.warning(f"{firewall} is on at {name}, and the role opens no ports in it.")
        # `ansible_check_mode` misses the keyword `check_mode`.
        return plan | {"check_mode": bool(self._task.check_mode)}

    def _settings(self, by_host: Mapping[str, Mapping[str, Any]]) -> Settings:
        first, given = next(iter(by_host.items()))
        differing = {
            key: name for name, other in by_host.items() for key in given if other[key] != given[key]
        }
        refuse(
            f"{PREFIX}{key} is for the whole cluster, but differs between {first} and {name}"
            for key, name in differing.items()
        )
        values = validated({key: value for key, value in given.items() if value is not None}, _SETTINGS)
        values = {
            key: _EMPTY[_SETTINGS[key]["type"]] if value is None else value for key, value in values.items()
        }
        for key in ("bundle", "kubeconfig"):
            values[key] = values[key] and str(self.path(os.path.expanduser(values[key])))  # noqa: PTH111
        return Settings(**values)
