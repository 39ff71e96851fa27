"""Commands, files and services of the host, with check mode and diff."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

# Each role keeps what it knows of the host in a folder of its own here.
STATE = Path("/var/lib/groundwork")
UNITS = Path("/etc/systemd/system")
HEADER = "# Written by groundwork.infra, which undoes any edit.\n"
# sudo on the RHEL family leaves /usr/local out.
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class NodeError(Exception):
    """A problem to show to the user."""


def find(program: str) -> str | None:
    return shutil.which(program, path=PATH)


def attempt(*command: str, proxy: bool = False, feed: str = "") -> subprocess.CompletedProcess[str]:
    # kubeadm would dial the API through a proxy, and hand the setting on to the control plane's pods.
    environment = {k: v for k, v in os.environ.items() if proxy or not k.lower().endswith("_proxy")}
    environment.update(PATH=PATH, LC_ALL="C", DEBIAN_FRONTEND="noninteractive")
    return subprocess.run(
        command, env=environment, input=feed, capture_output=True, text=True, errors="replace"
    )


def run(*command: str, proxy: bool = False, feed: str = "") -> str:
    done = attempt(*command, proxy=proxy, feed=feed)
    if done.returncode:
        last_words = "\n".join((done.stderr or done.stdout).strip().splitlines()[-20:])
        raise NodeError(f"`{' '.join(command[:4])}` failed: {last_words}")
    return done.stdout


def ip(*arguments: str) -> list[dict[str, Any]]:
    """What `ip` lists; nothing for a device that does not exist."""
    return [item for item in json.loads(attempt("ip", "-json", "-4", *arguments).stdout or "[]") if item]


def default_address() -> str:
    """The host's address on its default route; empty if it has none."""
    links = (
        link
        for route in ip("route", "show", "default")
        for link in ip("address", "show", route.get("dev", ""))
    )
    return next((address["local"] for link in links for address in link["addr_info"]), "")


def kernel_has(file_system: str, module: str) -> bool:
    """Whether the kernel has this file system, or the host can load it."""
    if file_system in Path("/proc/filesystems").read_text().split():
        return True
    return (
        bool(find("modprobe"))
        and not in_container()
        and not attempt("modprobe", "--dry-run", module).returncode
    )


def in_container() -> bool:
    return attempt("systemd-detect-virt", "--container", "--quiet").returncode == 0


def journal(unit: str) -> str:
    return attempt("journalctl", "--unit", unit, "--lines=10", "--output=cat").stdout


def wait_until(problems: Callable[[], list[str] | None], seconds: float) -> None:
    """Returns once there are no problems. A NodeError is one, since what failed may be starting."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            left = problems()
        except NodeError as problem:
            left = [str(problem)]
        if not left:
            return
        if time.monotonic() > deadline:
            raise NodeError(f"Still so after {seconds:g} s: {'; '.join(left)}")
        time.sleep(0.5)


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
    def __init__(self, role: str, check_mode: bool) -> None:
        self.state = STATE / role
        self.check_mode = check_mode
        self.actions: list[str] = []
        self.warnings: list[str] = []
        self.diffs: list[dict[str, str]] = []
        # What was last installed or started, by name. A stamp is saved after its work, so a run resumes.
        self.stamps: dict[str, Any] = read_json(self.state / "installed.json") or {}

    def will(self, action: str) -> bool:
        """Reports a change, and says whether to make it."""
        self.actions.append(action)
        self.diffs.append({"prepared": action})
        return not self.check_mode

    def stamp(self, name: str, value: object) -> None:
        self.stamps[name] = value
        write_json(self.state / "installed.json", self.stamps)

    def write(self, path: Path, text: str | None, mode: int = 0o644, *, secret: bool = False) -> None:
        """Gives the file this text, or removes it. A secret one is for root alone, and is never shown."""
        before = path.read_text("utf-8", "replace") if path.exists() else None
        private = before is not None and not path.stat().st_mode & 0o077
        if before == text and (private or not secret or text is None):
            return
        self.actions.append(f"{'remove' if text is None else 'write'} {path}")
        names = {"before_header": str(path), "after_header": str(path)}
        if secret or private:
            self.diffs.append({"prepared": f"{self.actions[-1]}, which is secret"})
        else:
            self.diffs.append({"before": before or "", "after": text or "", **names})
        if self.check_mode:
            return
        if text is None:
            path.unlink()
        else:
            with replacing(path, 0o600 if secret else mode) as file:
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
                raise NodeError(f"{name} does not start: {journal(name)}")
            self.stamp(name, digest)


def run_module(
    module: Any, work: Callable[[Node, Mapping[str, Any]], Mapping[str, Any] | None], role: str
) -> None:
    """Ends an AnsibleModule with the outcome of `work`."""
    os.umask(0o022)
    try:
        node = Node(role, module.check_mode)
        result = work(node, module.params) or {}
    except (NodeError, OSError) as problem:
        module.fail_json(msg=str(problem))
    else:
        for warning in node.warnings:
            module.warn(warning)
        diff = {"diff": node.diffs} if module._diff else {}
        module.exit_json(changed=bool(node.actions), actions=node.actions, **diff, **result)
