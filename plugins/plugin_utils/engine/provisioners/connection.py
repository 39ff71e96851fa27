"""The `connection` block, and what the provisioners that use it share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ...lang.diagnostics import Diagnostic, GroundworkError
from ...lang.types import BOOL, NUMBER
from ...lang.values import Object, Value
from ...providers.interface import Operation, Surroundings
from ...providers.native import between, body, check_body, optional, required, to_record
from ...providers.schema import Attribute
from .interface import Provisioner

if TYPE_CHECKING:
    from .ssh.session import Session

_DEFAULT_TIMEOUT = "5m"


def _timeout_seconds(text: str) -> float | None:
    from ...lang.functions.function import FunctionError
    from ...lang.functions.times import parse_duration

    try:
        return parse_duration(text or _DEFAULT_TIMEOUT) / 1e9
    except FunctionError:
        return None


def _check_timeout(value: Value) -> str | None:
    return 'must be a duration with a unit, such as "5m"' if _timeout_seconds(str(value)) is None else None


def _only(choice: str, advice: str) -> Attribute:
    return optional(check=lambda value: None if value in ("", choice) else advice)


_PORT = optional(NUMBER, check=between(0, 65535))

CONNECTION = body(
    type=_only("ssh", 'must be "ssh": WinRM is not supported'),
    host=required(),
    port=_PORT,
    user=optional(),
    password=optional(),
    timeout=optional(check=_check_timeout),
    script_path=optional(),
    target_platform=_only("unix", 'must be "unix": Windows is not supported'),
    private_key=optional(),
    certificate=optional(),
    host_key=optional(),
    agent=optional(BOOL),
    agent_identity=optional(),
    bastion_host=optional(),
    bastion_port=_PORT,
    bastion_user=optional(),
    bastion_password=optional(),
    bastion_private_key=optional(),
    bastion_certificate=optional(),
    bastion_host_key=optional(),
    proxy_scheme=optional(),
    proxy_host=_only("", "is not supported. Use bastion_host to reach the machine"),
    proxy_port=_PORT,
    proxy_user_name=optional(),
    proxy_user_password=optional(),
    # WinRM's. Terraform lets them pass unread when the type is ssh.
    https=optional(BOOL),
    insecure=optional(BOOL),
    use_ntlm=optional(BOOL),
    cacert=optional(),
)


class RemoteProvisioner(Provisioner):
    needs_connection = True

    def validate_connection(self, connection: Object) -> Iterable[Diagnostic]:
        yield from check_body(CONNECTION, connection)
        if not find_spec("paramiko"):
            yield Diagnostic(
                "A library is missing", 'SSH needs paramiko: pip install "groundwork-infra[ssh]"'
            )

    def require_valid(self, config: Object) -> None:
        """Values that were unknown when it was planned have not been checked yet."""
        if problems := list(self.validate(config)):
            raise GroundworkError(*problems)

    @contextmanager
    def connected(
        self, connection: Object | None, surroundings: Surroundings, operation: Operation
    ) -> Iterator[Session]:
        """The work is the other machine's, so it takes no slot."""
        assert connection is not None
        if problems := list(self.validate_connection(connection)):
            raise GroundworkError(*problems)
        from .ssh.session import open_session

        settings = to_record(connection)
        seconds = _timeout_seconds(settings["timeout"]) or 0
        with operation.waiting(), open_session(settings, seconds, surroundings, operation) as session:
            yield session


def local_path(name: str, surroundings: Surroundings) -> Path:
    if name.partition("/")[0] == "~":
        return Path(surroundings.environment.get("HOME") or Path.home(), name[1:].lstrip("/"))
    return surroundings.folder / name
