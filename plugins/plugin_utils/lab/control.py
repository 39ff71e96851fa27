"""Bringing a lab up and taking it down, whatever state the last run left it in."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path

from ..lang.diagnostics import error
from . import nodes
from .home import Home, Record

Say = Callable[[str], None]

_GRACE_SECONDS = 5.0
_KILL_SECONDS = 30.0


def running(home: Home) -> Record | None:
    return home.read_record() if _daemon_lives(home) else None


def up(home: Home, wanted: Record, say: Say) -> tuple[Record, bool]:
    """The lab that is running now, and whether this call started it."""
    if find_spec("lxml") is None:
        raise error(
            "The lab needs the lxml library", "Install it with `pip install 'groundwork-infra[lab]'`."
        )
    with home.held(create=True):
        if record := running(home):
            return record, False
        if home.is_lab:
            say("The last lab here did not shut down. Removing its machines and starting afresh.")
        _stop_everything(home)
        home.reset()
        try:
            if wanted.nodes:
                wanted = replace(wanted, bundle=str(_prepare_nodes(home, say)))
            return _launch(home, wanted), True
        except BaseException:
            _stop_everything(home)
            home.remove()
            raise


def down(home: Home) -> bool:
    """Whether there was a lab to remove."""
    with home.held(create=False):
        found = home.is_lab
        _stop_everything(home)  # nodes outlive a home that somebody has deleted
        if found:
            home.remove()
        return found


def _prepare_nodes(home: Home, say: Say) -> Path:
    from .bundle import ensure_bundle

    with ThreadPoolExecutor() as pool:
        hub, bundle = pool.submit(nodes.prepare, home.path, say), pool.submit(ensure_bundle, say)
        hub.result()
        return bundle.result()


def _launch(home: Home, wanted: Record) -> Record:
    # The daemon runs from /, and must find this same copy of the collection from there.
    import_root = str(Path(__file__).absolute().parents[__name__.count(".")])
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in (import_root, *inherited))
    with home.daemon_lock.open("w") as lock, home.log.open("w") as log:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(
            [
                sys.executable,
                "-m",
                f"{__package__}.daemon",
                home.path,
                json.dumps(asdict(wanted)),
                str(lock.fileno()),
            ],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env={**os.environ, "PYTHONPATH": search_path},
            pass_fds=[lock.fileno()],
            start_new_session=True,
            check=False,
        )
    if record := running(home):
        return record
    last_words = home.log.read_text(errors="replace").strip().rpartition("\n")[2]
    raise error("The lab's daemon did not start", last_words)


def _stop_everything(home: Home) -> None:
    _stop_daemon(home)
    if nodes.why_unavailable() is None:
        nodes.remove_all(home.path)


def _daemon_lives(home: Home) -> bool:
    try:
        with home.daemon_lock.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False


def _stop_daemon(home: Home) -> None:
    # The ID is trusted only while the lock is held, so a process that has since been given it is safe.
    for ending, patience in ((signal.SIGTERM, _GRACE_SECONDS), (signal.SIGKILL, _KILL_SECONDS)):
        deadline, sent = time.monotonic() + patience, False
        while time.monotonic() < deadline:
            if not _daemon_lives(home):
                return
            if not sent and (pid := home.daemon_lock.read_text().strip()).isdecimal():
                with suppress(ProcessLookupError):
                    os.kill(int(pid), ending)
                sent = True
            time.sleep(0.02)
    raise error("The lab's daemon does not stop", f"Its process ID is in {home.daemon_lock}.")
