"""Commands, files and services of the host, with check mode and diff."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

STATE = Path("/var/lib/groundwork/kubernetes")
UNITS = Path("/etc/systemd/system")
HEADER = "# Written by groundwork.infra.kubernetes, which undoes any edit.\n"
# sudo on the RHEL family leaves /usr/local out.
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

_STAMPS = STATE / "installed.json"


class NodeError(Exception):
    """A problem to show to the user."""


def find(program: str) -> str | None:
    return shutil.which(program, path=PATH)


def attempt(*command: str, proxy: bool = False) -> subprocess.CompletedProcess[str]:
    # kubeadm would dial the API through a proxy, and hand the setting on to the control plane's pods.
    environment = {k: v for k, v in os.environ.items() if proxy or not k.lower().endswith("_proxy")}
    environment.update(PATH=PATH, LC_ALL="C", DEBIAN_FRONTEND="noninteractive")
    return subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )


def run(*command: str, proxy: bool = False) -> str:
    done = attempt(*command, proxy=proxy)
    if done.returncode:
        last_words = "\n".join((done.stderr or done.stdout).strip().splitlines()[-20:])
        raise NodeError(f"`{' '.join(command[:4])}` failed: {last_words}")
    return done.stdout


def ip(*arguments: str) -> list[dict[str, Any]]:
    """What `ip` lists; nothing for a device that does not exist."""
    return [item for item in json.loads(attempt("ip", "-json", "-4", *arguments).stdout or "[]") if item]


def in_container() -> bool:
    return attempt("systemd-detect-virt", "--container", "--quiet").returncode == 0


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as problem:
        raise NodeError(f"{path} is damaged: {problem}") from None


@contextmanager
def replacing(path: Path, mode: int) -> Generator[IO[bytes], None, None]:
    """A file that takes the place of `path` once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        partial = Path(folder, "partial")
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.chmod(mode)
        partial.replace(path)


def write_json(path: Path, data: object) -> None:
    with replacing(path, 0o600) as file:
        file.write(json.dumps(data, indent=2).encode())


class Node:
    def __init__(self, check_mode: bool) -> None:
        self.check_mode = check_mode
        self.actions: list[str] = []
        self.diffs: list[dict[str, str]] = []
        # What was last installed or started, by name. A stamp is saved after its work, so a run resumes.
        self.stamps: dict[str, Any] = read_json(_STAMPS) or {}

    def will(self, action: str) -> bool:
        """Reports a change, and says whether to make it."""
        self.actions.append(action)
        self.diffs.append({"prepared": action})
        return not self.check_mode

    def stamp(self, name: str, value: object) -> None:
        self.stamps[name] = value
        write_json(_STAMPS, self.stamps)

    def write(self, path: Path, text: str | None, mode: int = 0o644) -> None:
        """Gives the file this text, or removes it."""
        before = path.read_text("utf-8", "replace") if path.exists() else None
        if before == text:
            return
        self.actions.append(f"{'remove' if text is None else 'write'} {path}")
        names = {"before_header": str(path), "after_header": str(path)}
        self.diffs.append({"before": before or "", "after": text or "", **names})
        if self.check_mode:
            return
        if text is None:
            path.unlink()
        else:
            with replacing(path, mode) as file:
                file.write(text.encode())

    def service(self, name: str, inputs: object, *, start: bool = True, stale: bool = False) -> None:
        """Enables a service, and restarts it unless it runs with these inputs.

        With `start` off, one that is down stays down.
        """
        digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
        state = attempt("systemctl", "show", "--property=ActiveState,UnitFileState", name).stdout.split()
        current = self.stamps.get(name) == digest and "UnitFileState=enabled" in state and not stale
        if current and (not start or "ActiveState=active" in state):
            return
        if self.will(f"{'start' if start else 'enable'} {name} with its new settings"):
            # Enabling also makes systemd read the units again.
            run("systemctl", "enable", name)
            if attempt("systemctl", "restart" if start else "try-restart", name).returncode:
                log = attempt("journalctl", "--unit", name, "--lines=10", "--output=cat").stdout
                raise NodeError(f"{name} does not start: {log}")
            self.stamp(name, digest)


def run_module(module: Any, work: Callable[[Node, Mapping[str, Any]], Mapping[str, Any] | None]) -> None:
    """Ends an AnsibleModule with the outcome of `work`."""
    os.umask(0o022)
    try:
        node = Node(module.check_mode)
        result = work(node, module.params) or {}
    except (NodeError, OSError) as problem:
        module.fail_json(msg=str(problem))
    else:
        diff = {"diff": node.diffs} if module._diff else {}
        module.exit_json(changed=bool(node.actions), actions=node.actions, **diff, **result)
