"""The SSH agent that the task's environment names. paramiko's own class looks at the process's."""

from __future__ import annotations

import select
import socket
import threading
from contextlib import suppress
from pathlib import Path

from paramiko import AgentKey, Channel
from paramiko.agent import AgentSSH


class Agent(AgentSSH):
    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address
        self._connect(_dial(address))  # type: ignore[attr-defined]

    def close(self) -> None:
        self._close()  # type: ignore[attr-defined]

    def keys_preferring(self, identity: str, file: Path) -> list[AgentKey]:
        """`identity` is a key's comment, or names its file. A server allows only a few tries."""
        public = ""
        with suppress(OSError, ValueError):
            public = Path(f"{str(file).removesuffix('.pub')}.pub").read_text()

        def is_wanted(key: AgentKey) -> bool:
            return bool(identity) and (key.get_base64() in public or key.comment.endswith(identity))

        return sorted(self.get_keys(), key=is_wanted, reverse=True)

    def serve(self, channel: Channel) -> None:
        """Answer a command on the machine that asks for the forwarded agent."""
        threading.Thread(target=self._relay, args=(channel,), daemon=True).start()

    def _relay(self, channel: Channel) -> None:
        with suppress(OSError, EOFError), channel, _dial(self._address) as agent:
            ends: list[Channel | socket.socket] = [channel, agent]
            while True:
                for source in select.select(ends, [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    (agent if source is channel else channel).sendall(data)


def _dial(address: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection
