"""A connection to a machine, which may still be booting or lie behind a bastion."""

from __future__ import annotations

import logging
import posixpath
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from shlex import quote
from threading import Event
from typing import TypeVar

import paramiko

from ....lang.diagnostics import error
from ....providers.builtin.waiting import patiently
from ....providers.interface import Operation, Surroundings
from ....providers.native import Record
from ..connection import local_path
from . import scp
from .agent import Agent
from .login import Login

T = TypeVar("T")

_FAILURES = (paramiko.SSHException, OSError, EOFError)
_ATTEMPT_SECONDS = 30.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 3.0

# Otherwise each failed attempt prints a traceback.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class Session:
    def __init__(self, transport: paramiko.Transport, agent: Agent | None, stopping: Event) -> None:
        self._transport = transport
        self._agent = agent
        self._stopping = stopping

    def upload_into(self, folder: str, entries: Sequence[scp.Entry], *, create: bool = False) -> None:
        making = f"mkdir -p {_shell_path(folder)} && " if create else ""
        self._do(partial(self._upload, f"{making}scp -r -d -t {_shell_path(folder)}", entries))

    def upload_folder(self, destination: str, folder: scp.Entry) -> None:
        """It goes inside `destination` if that exists, and otherwise becomes it."""
        self._do(partial(self._upload, f"scp -r -t {_shell_path(destination)}", [folder]))

    def run_script(self, script: bytes, path: str, output: Callable[[bytes], None]) -> int | None:
        """The exit status, or None after a signal or a lost connection."""
        folder, name = posixpath.split(path)
        self._do(
            partial(self._upload, f"scp -p -d -t {_shell_path(folder)}", [scp.Entry(name, script, 0o700)])
        )
        status = self._do(partial(self._execute, _shell_path(path), output))
        # It may hold secrets. It may also have rebooted the machine, so failing here is no error.
        with suppress(*_FAILURES):
            removal = partial(self._execute, f"rm -f {_shell_path(path)}", lambda _: None)
            patiently(removal, self._stopping, _ATTEMPT_SECONDS)
        return status

    def _do(self, work: Callable[[], T]) -> T:
        try:
            return patiently(work, self._stopping)
        except _FAILURES as failure:
            raise error("The SSH session failed", f"{_reason(failure)}.") from None

    def _upload(self, command: str, entries: Sequence[scp.Entry]) -> None:
        with self._transport.open_session(timeout=_ATTEMPT_SECONDS) as channel:
            channel.exec_command(command)
            scp.send(channel, entries)

    def _execute(self, command: str, output: Callable[[bytes], None]) -> int | None:
        with self._transport.open_session(timeout=_ATTEMPT_SECONDS) as channel:
            if self._agent:
                channel.request_forward_agent(self._agent.serve)
            # As in Terraform: sudo may ask for a terminal, and closing one ends the command.
            channel.get_pty("xterm", 80, 40)
            channel.set_combine_stderr(True)
            channel.exec_command(command)
            while chunk := channel.recv(65536):
                output(chunk)
            status = channel.recv_exit_status()
        return None if status < 0 else status


def _shell_path(path: str) -> str:
    """Commands start in the user's home."""
    if path.partition("/")[0] == "~":
        path = path[1:].lstrip("/")
    return quote(posixpath.join(".", path))


def _reason(failure: BaseException) -> str:
    return str(failure).removesuffix(".") or "the connection was closed"


@contextmanager
def open_session(
    settings: Record, seconds: float, surroundings: Surroundings, operation: Operation
) -> Iterator[Session]:
    if not settings["host"]:
        raise error("Invalid connection", "host is empty. The machine may have no address yet.")
    route = [Login.of(settings)]
    if settings["bastion_host"]:
        route.insert(0, Login.of(settings, "bastion_"))
    with ExitStack() as opened:
        keys: Sequence[paramiko.PKey] = ()
        if agent := _agent(settings["agent"], surroundings):
            opened.enter_context(closing(agent))
            identity = settings["agent_identity"] or ""
            keys = agent.keys_preferring(identity, local_path(identity, surroundings))
        operation.note(f"Connecting to {' through '.join(map(str, reversed(route)))}")
        transports = _wait_for(route, keys, seconds, operation)
        for transport in transports:
            opened.callback(transport.close)
        operation.note("Connected")
        yield Session(transports[-1], agent, operation.stopping)


def _agent(wanted: bool | None, surroundings: Surroundings) -> Agent | None:
    address = surroundings.environment.get("SSH_AUTH_SOCK")
    if address and wanted is not False:
        with suppress(*_FAILURES):
            return Agent(address)
    if wanted:
        raise error("No SSH agent", "agent is true, but SSH_AUTH_SOCK does not name a running agent.")
    return None


def _wait_for(
    route: list[Login], keys: Sequence[paramiko.PKey], seconds: float, operation: Operation
) -> list[paramiko.Transport]:
    """A refused login is tried again too, since a booting machine may not have its keys yet."""
    deadline, pause, told = time.monotonic() + seconds, _FIRST_PAUSE, ""
    while True:
        allowed = min(_ATTEMPT_SECONDS, max(deadline - time.monotonic(), _LONGEST_PAUSE))
        try:
            return patiently(partial(_follow, route, keys, allowed), operation.stopping)
        except ConnectionError as failure:
            reason = str(failure)
        if (remaining := deadline - time.monotonic()) <= 0:
            raise error("Cannot connect over SSH", f"Gave up after {seconds:g} s. {reason}.")
        if reason != told:
            operation.note(f"Waiting for SSH. {reason}")
            told = reason
        if operation.stopping.wait(min(pause, remaining)):
            raise error("Interrupted", f"The run was stopped while it waited for SSH. {reason}.")
        pause = min(pause * 2, _LONGEST_PAUSE)


def _follow(route: list[Login], keys: Sequence[paramiko.PKey], seconds: float) -> list[paramiko.Transport]:
    transports: list[paramiko.Transport] = []
    for login in route:
        dial = partial(_dial, login, transports[-1] if transports else None, seconds)
        try:
            transports.append(login.enter(dial, keys, seconds))
        except (*_FAILURES, UnicodeError) as failure:
            for transport in transports:
                transport.close()
            raise ConnectionError(f"{login}: {_reason(failure)}") from None
    return transports


def _dial(
    login: Login, bastion: paramiko.Transport | None, seconds: float
) -> socket.socket | paramiko.Channel:
    address = (login.host, login.port)
    if bastion:
        return bastion.open_channel("direct-tcpip", address, ("127.0.0.1", 0), timeout=seconds)
    line = socket.create_connection(address, seconds)
    # SCP waits for an answer to each small message.
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return line
