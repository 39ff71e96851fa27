"""The Linux system calls that Python's `os` lacks."""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import signal
import struct
from enum import IntFlag
from pathlib import Path
from typing import NamedTuple


class Namespace(IntFlag):
    MOUNT = 0x20000
    CGROUP = 0x2000000
    UTS = 0x4000000
    IPC = 0x8000000
    PID = 0x20000000
    NETWORK = 0x40000000


class _Processor(NamedTuple):
    audit_arch: int
    pivot_root: int
    swapon: int
    swapoff: int


PROCESSORS = {
    "x86_64": _Processor(0xC000003E, 155, 167, 168),
    "aarch64": _Processor(0xC00000B7, 41, 224, 225),
}
READ_ONLY, REMOUNT, BIND, RECURSIVE, PRIVATE, SHARED = 1, 1 << 5, 1 << 12, 1 << 14, 1 << 18, 1 << 20
_DETACH = 2
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_CAPBSET_DROP = 1, 22, 24
_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | str | Path) -> None:
    converted = (ctypes.c_ulong(a) if isinstance(a, int) else os.fsencode(a) for a in arguments)
    if getattr(_libc, function)(*converted) == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}({', '.join(map(str, arguments))}): {os.strerror(code)}")


def unshare(namespaces: Namespace) -> None:
    _call("unshare", namespaces)


def fork_as_init() -> int:
    """Like `os.fork`, but the child is PID 1 of a new namespace and is killed when its parent ends."""
    with Path("/proc/self/ns/pid").open() as own:
        unshare(Namespace.PID)
        if pid := os.fork():
            # Later children are ordinary ones again.
            _call("setns", own.fileno(), Namespace.PID)
        else:
            _call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    return pid


def mount(source: str | Path, target: str | Path, kind: str = "", flags: int = 0, options: str = "") -> None:
    _call("mount", source, target, kind, flags, options)


def change_root(folder: Path) -> None:
    """Also lets go of every mount of the host, so that a node keeps no one else's disk busy."""
    os.chdir(folder)
    _call("syscall", PROCESSORS[platform.machine()].pivot_root, ".", ".")
    _call("umount2", ".", _DETACH)
    os.chdir("/")


def drop_capability(number: int) -> None:
    _call("prctl", _PR_CAPBSET_DROP, number, 0, 0, 0)


def forbid_swap() -> None:
    """Swap is kernel-wide. From here on `swapon` is refused and `swapoff` finds nothing switched on."""
    processor = PROCESSORS[platform.machine()]
    load, jump_if_equal, answer = 0x20, 0x15, 0x06
    call_number, architecture = 0, 4
    fail, allow, mode_filter = 0x50000, 0x7FFF0000, 2
    program = [
        (load, 0, 0, architecture),
        (jump_if_equal, 0, 5, processor.audit_arch),
        (load, 0, 0, call_number),
        (jump_if_equal, 0, 1, processor.swapon),
        (answer, 0, 0, fail | errno.EPERM),
        (jump_if_equal, 0, 1, processor.swapoff),
        (answer, 0, 0, fail | errno.EINVAL),
        (answer, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    _call("prctl", _PR_SET_SECCOMP, mode_filter, ctypes.addressof(header), 0, 0)
