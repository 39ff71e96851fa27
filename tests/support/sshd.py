"""OpenSSH's own server and agent, run as the current user, with every file in a test's folder."""

import getpass
import os
import pwd
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
_CAN_LOG_IN = any(
    account.pw_uid == os.getuid() and Path(account.pw_shell).name not in ("nologin", "false")
    for account in pwd.getpwall()
)
needs_sshd = pytest.mark.skipif(
    not (SSHD and _CAN_LOG_IN), reason="needs sshd (Debian: openssh-server) and an account with a shell"
)


def keygen(*arguments):
    subprocess.run(["ssh-keygen", "-q", *map(str, arguments)], check=True)


def new_key(path, kind="ed25519", passphrase=""):
    keygen("-t", kind, "-N", passphrase, "-C", path.name, "-f", path)
    return path


def public(key):
    return Path(f"{key}.pub").read_text()


def _wait_until(ready, process):
    while not ready():
        assert process.poll() is None, f"{process.args[0]} did not start"
        time.sleep(0.02)


class Sshd:
    """Lets in `client_key` and certificates from `authority`, which also certifies its ED25519 host key."""

    user = getpass.getuser()

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.client_key = new_key(folder / "client")
        self.authority = new_key(folder / "authority")
        self.host_keys = {kind: new_key(folder / f"host_{kind}", kind) for kind in ("ed25519", "ecdsa")}
        keygen("-s", self.authority, "-h", "-I", "host", "-n", "127.0.0.1", self.host_keys["ed25519"])
        self.authorize(public(self.client_key))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def authorize(self, line):
        with (self.folder / "authorized_keys").open("a") as file:
            file.write(line)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def __enter__(self):
        settings = [
            f"ListenAddress 127.0.0.1:{self.port}",
            *(f'HostKey "{key}"' for key in self.host_keys.values()),
            f'HostCertificate "{self.host_keys["ed25519"]}-cert.pub"',
            f'AuthorizedKeysFile "{self.folder}/authorized_keys"',
            f'TrustedUserCAKeys "{self.authority}.pub"',
            f'SetEnv "HOME={self.folder}"',
            "AuthenticationMethods publickey",
            "PermitOpen 127.0.0.1:*",
            "PermitUserRC no",
            "PidFile none",
            "StrictModes no",
            "LogLevel VERBOSE",
        ]
        (self.folder / "config").write_text("\n".join(settings) + "\n")
        (self.folder / "log").write_text("")
        if os.geteuid() == 0:
            # As root it insists on the empty folder that its service would have made.
            Path("/run/sshd").mkdir(exist_ok=True)
        self._process = subprocess.Popen(
            [SSHD, "-D", "-f", self.folder / "config", "-E", self.folder / "log"]
        )
        _wait_until(lambda: "Server listening" in self.log, self._process)
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()


@contextmanager
def ssh_agent(address, *keys):
    """Gives the environment that names it."""
    environment = {"SSH_AUTH_SOCK": str(address)}
    with subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.DEVNULL) as process:
        try:
            _wait_until(address.exists, process)
            subprocess.run(["ssh-add", "-q", *keys], env=os.environ | environment, check=True)
            yield environment
        finally:
            process.terminate()
