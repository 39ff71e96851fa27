"""What the Ansible plugins share. Every difference between versions of ansible-core is dealt with here."""

from __future__ import annotations

import datetime
import logging
import os
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import ansible.template
from ansible import constants
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load
from ansible.module_utils.errors import UnsupportedError
from ansible.plugins.action import ActionBase

from .lang.diagnostics import GroundworkError, did_you_mean, error
from .state.awx import USER_VARIABLE
from .state.model import State
from .state.store import read_state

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


def load_variables(loader: Any, path: Path) -> Any:
    """A user's own YAML file, in which templates are meant as templates."""
    if _TEMPLATES_ARE_MARKED:
        return loader.load_from_file(str(path), trusted_as_template=True)
    return loader.load_from_file(str(path))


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


def refuse_unknown_options(given: Iterable[Any], known: Iterable[str]) -> None:
    """Ansible lets a lookup or an inventory file misspell an option, and uses the default."""
    names = [name for name in known if not name.startswith("_")]
    for name in map(str, given):
        if name not in names:
            raise error("Unsupported option", f'There is no option "{name}".{did_you_mean(name, names)}')


def chosen_state(folder: Path, option: Callable[[str], Any], environment: Mapping[str, str]) -> State:
    """The state that a plugin's `workspace` and `state_file` options pick."""
    state_file = plain(option("state_file"))
    return read_state(
        folder,
        workspace=plain(option("workspace")),
        state_file=Path(state_file).expanduser() if state_file else None,
        environment=environment,
        backend_settings=chosen_backend(folder, option),
    )


def chosen_backend(folder: Path, option: Callable[[str], Any]) -> dict[str, object]:
    """The settings in a plugin's `backend_config_files` and `backend_config` options."""
    files, given = plain(option("backend_config_files")), plain(option("backend_config"))
    if not files:
        return dict(given or {})
    from .config.backend import backend_settings

    return backend_settings(folder, files, given)


@contextmanager
def _threads_kept_silent() -> Iterator[None]:
    """Before ansible-core 2.19, a thread that writes to stderr hangs the playbook."""
    handler = logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        with warnings.catch_warnings(record=True):
            yield
    finally:
        logging.root.removeHandler(handler)


class ControllerAction(ActionBase):  # type: ignore[misc]
    """An action that does its work on the controller. Subclasses set ARGUMENTS and write `act`."""

    _requires_connection = False
    _awx_user: str | None = None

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
        """The process's environment under the `environment:` of the play, blocks and task. Null unsets."""
        given: dict[str, Any] = {}
        self._compute_environment_string(given)
        given.setdefault(USER_VARIABLE, self._awx_user)
        return {
            str(name): str(value) for name, value in (os.environ | plain(given)).items() if value is not None
        }

    def path(self, text: str) -> Path:
        """A relative path starts at the playbook's folder, as it does for a module run locally."""
        return Path(plain(self._loader.get_basedir()), text).absolute()

    def host(self, task_vars: Mapping[str, Any]) -> str:
        return str(plain(self._task.delegate_to or task_vars.get("inventory_hostname", "localhost")))

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        self._awx_user = plain(task_vars.get("awx_user_name"))
        try:
            self._refuse_to_leave_the_controller(task_vars)
            with _threads_kept_silent():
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
        host = self.host(task_vars)
        is_local = self._connection.transport == "local" or host in constants.LOCALHOST
        if not is_local and not self._requires_connection:
            raise error(
                f"{self._task.action} cannot run on {host}",
                "It reads its files on the controller. Use it in a play with `hosts: localhost`, "
                "or add `delegate_to: localhost` and `run_once: true`.",
            )
