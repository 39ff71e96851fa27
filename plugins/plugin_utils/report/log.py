"""The log that TF_LOG asks for. Any file here writes to it with `logging.getLogger(__name__)`."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..config.versions import VERSION
from ..lang import codec
from ..lang.diagnostics import GroundworkError
from ..state.store import explained
from .secrets import Secrets
from .style import one_line

if TYPE_CHECKING:
    from ..engine.plan import Plan

TRACE = 5
_OFF = logging.CRITICAL + 1
_LEVELS = {
    "TRACE": TRACE,
    "DEBUG": logging.DEBUG,
    "INFO": logging.INFO,
    "WARN": logging.WARNING,
    "ERROR": logging.ERROR,
}
_LEVEL_NAMES = {level: name for name, level in _LEVELS.items()}

CORE = logging.getLogger(__name__.rsplit(".", 2)[0])
PROVIDERS = CORE.getChild("providers")
# Nothing reaches Ansible's log, or standard error, with its secrets still in it.
CORE.propagate = False
CORE.addHandler(logging.NullHandler())


@contextmanager
def logged_run(command: str, environment: Mapping[str, str], secrets: Secrets) -> Iterator[None]:
    """The command's other words are not logged, since -var may hold a secret."""
    with _logging(environment, secrets):
        CORE.info("Groundwork %s on Python %s: %s", VERSION, sys.version.split()[0], command)
        try:
            yield
        except GroundworkError as problem:
            for item in problem.diagnostics:
                level = logging.WARNING if item.warning else logging.ERROR
                CORE.log(level, "%s: %s", item.span or command, item.summary)
            raise
        CORE.info("%s finished", command)


@contextmanager
def _logging(environment: Mapping[str, str], secrets: Secrets) -> Iterator[None]:
    general = environment.get("TF_LOG", "")
    levels = {
        logger: _level(environment.get(name) or general)
        for logger, name in ((CORE, "TF_LOG_CORE"), (PROVIDERS, "TF_LOG_PROVIDER"))
    }
    with ExitStack() as stack:
        if min(levels.values()) < _OFF:
            stream = sys.stderr
            if path := environment.get("TF_LOG_PATH"):
                with explained("open TF_LOG_PATH"):
                    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
                stream = stack.enter_context(os.fdopen(descriptor, "a", encoding="utf-8"))
            handler = logging.StreamHandler(stream)
            handler.setFormatter(_Redacting(secrets, as_json=general.upper() == "JSON"))
            CORE.addHandler(handler)
            stack.callback(CORE.removeHandler, handler)
            for logger, level in levels.items():
                stack.callback(logger.setLevel, logger.level)
                logger.setLevel(level)
        yield


def _level(text: str) -> int:
    """As in Terraform, any word that is not a level, such as 1 or JSON, asks for everything."""
    return _OFF if text.upper() in ("", "OFF") else _LEVELS.get(text.upper(), TRACE)


class _Redacting(logging.Formatter):
    def __init__(self, secrets: Secrets, as_json: bool) -> None:
        super().__init__()
        self._secrets = secrets
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = one_line(self._secrets.redact(record.getMessage()))
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level = _LEVEL_NAMES.get(record.levelno, record.levelname)
        source = record.name.removeprefix(CORE.name).lstrip(".") or "core"
        if self._as_json:
            return codec.dumps(
                {"@timestamp": when, "@level": level.lower(), "@module": source, "@message": message}
            )
        return f"{when} {f'[{level}]':7} {source}: {message}"


def log_plan(plan: Plan) -> None:
    CORE.info("planned in workspace %s, from the state %s", plan.workspace, plan.fingerprint)
    if not CORE.isEnabledFor(logging.DEBUG):
        return
    for name in plan.configuration.sources:
        CORE.debug("read %s", name)
    for change in plan.changes:
        CORE.debug("%s: planned %s %s", change.slot, change.action, change.reason)
        CORE.log(TRACE, "%s: depends on %s", change.slot, ", ".join(change.dependencies) or "nothing")
    for first, then, why in plan.orders:
        CORE.debug("%s waits for %s: %s", then.slot, first.slot, why or "one is inside the other")
