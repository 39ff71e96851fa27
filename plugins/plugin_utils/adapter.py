"""What the Ansible plugins share. Every difference between versions of ansible-core is dealt with here."""

from __future__ import annotations

import datetime
import os
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import ansible.template
from ansible import constants
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load
from ansible.module_utils.errors import UnsupportedError
from ansible.plugins.action import ActionBase

from .lang.diagnostics import GroundworkError, error

# From 2.19 text is a template only when it is marked as one. Before, it is one unless marked otherwise.
_TEMPLATES_ARE_MARKED = hasattr(ansible.template, "trust_as_template")
_SPEC_KEYS = ("type", "elements", "required", "default", "choices", "aliases")


def plain(value: Any) -> Any:
    """The value in exact built-in JSON types, without Ansible's tags, wrappers and vault encryption."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        # Unsafe text answers str() with itself.
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else plain(str(value))


def never_templated(value: Any) -> Any:
    """Plain data whose strings stay text, wherever Ansible takes them, even when they hold `{{ }}`."""
    if _TEMPLATES_ARE_MARKED:
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)


def documented_options(*documentation: str) -> dict[str, Any]:
    """The argument spec that DOCUMENTATION texts (a module's, and its fragments') describe."""

    def spec(options: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: {key: option[key] for key in _SPEC_KEYS if key in option}
            | ({"options": spec(option["suboptions"])} if "suboptions" in option else {})
            for name, option in options.items()
        }

    return {
        name: option for text in documentation for name, option in spec(yaml_load(text)["options"]).items()
    }


def validated(arguments: Mapping[str, Any], spec: Mapping[str, Any], **rules: Any) -> dict[str, Any]:
    """Plain arguments, converted to the spec's types, with every option present and aliases resolved."""
    result = ArgumentSpecValidator(spec, **rules).validate(plain(arguments))
    problems = [
        f"Unsupported option: {problem.msg}" if isinstance(problem, UnsupportedError) else problem.msg
        for problem in result.errors.errors
    ]
    if problems:
        raise error("Invalid arguments", "; ".join(problems))
    return {name: plain(result.validated_parameters.get(name)) for name in spec}


class ControllerAction(ActionBase):  # type: ignore[misc]
    """An action that does its work on the controller. Subclasses set ARGUMENTS and write `act`."""

    _requires_connection = False

    ARGUMENTS: ClassVar[Mapping[str, Any]] = {}
    # Such as required_if and mutually_exclusive.
    RULES: ClassVar[Mapping[str, Any]] = {}

    @abstractmethod
    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        """The task's result, in JSON types. A GroundworkError fails the task."""

    def failure(self, problem: GroundworkError) -> dict[str, Any]:
        """What a failed task reports, besides `failed`."""
        return {"msg": str(problem)}

    def environment(self) -> dict[str, str]:
        """The process's environment under the `environment:` of the play, blocks and task."""
        given: dict[str, Any] = {}
        self._compute_environment_string(given)
        return os.environ | {str(name): str(value) for name, value in plain(given).items()}

    def path(self, text: str) -> Path:
        """A relative path starts at the playbook's folder, as it does for a module run locally."""
        return Path(plain(self._loader.get_basedir()), text).absolute()

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        try:
            self._refuse_to_leave_the_controller(task_vars)
            result = self.act(validated(self._task.args, self.ARGUMENTS, **self.RULES), task_vars)
        except GroundworkError as problem:
            result = {"failed": True, **self.failure(problem)}
        # Only 2.21 adds these to an action's result.
        for stream in ("stdout", "stderr"):
            if stream in result:
                result.setdefault(f"{stream}_lines", result[stream].splitlines())
        return {"changed": False, **result}

    def _refuse_to_leave_the_controller(self, task_vars: Mapping[str, Any]) -> None:
        if self._task.async_val:
            raise error(
                f"{self._task.action} cannot run with async",
                "It works inside the controller's own process. Remove `async` and `poll`; "
                "to limit its time, use the task's `timeout`.",
            )
        host = self._task.delegate_to or task_vars.get("inventory_hostname", "localhost")
        if self._connection.transport != "local" and host not in constants.LOCALHOST:
            raise error(
                f"{self._task.action} cannot run on {host}",
                "It reads its files on the controller. Use it in a play with `hosts: localhost`, "
                "or add `delegate_to: localhost` and `run_once: true`.",
            )
