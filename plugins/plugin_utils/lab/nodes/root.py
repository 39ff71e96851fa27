"""The Debian root file system that every node starts from, built once and cached."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from .host import Say, install_missing, locked, run

_BUILD_TOOLS = {
    "mmdebstrap": "mmdebstrap",
    "/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
}
_PACKAGES = (
    "systemd,systemd-sysv,dbus,openssh-server,python3,sudo,procps,kmod,curl,ca-certificates",
    "mount,fdisk,parted,e2fsprogs,xfsprogs",
    "containerd,runc,containernetworking-plugins,iptables,nftables,conntrack,iproute2,ethtool",
    # The Kubernetes bundle makes its images from these.
    "etcd-server,etcd-client,busybox-static,docker-registry",
)
_FINISH = """
useradd --create-home --shell /bin/bash --password '*' debian
systemctl disable containerd etcd docker-registry
rm -f /etc/ssh/ssh_host_* /etc/machine-id /var/lib/dbus/machine-id /etc/hostname /etc/resolv.conf
"""
_RECIPE = (
    "--mode=root",
    "--variant=apt",
    "--format=directory",
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "info", "locale", "man")),
    *(f"--include={packages}" for packages in _PACKAGES),
    f'--customize-hook=chroot "$1" sh -ec "{_FINISH}"',
    "trixie",
)


def ensure_root(say: Say) -> Path:
    """The root file system as a plain folder, which nobody may change. Building it needs root."""
    cache = user_cache_path("groundwork") / "lab"
    root = cache / f"root-{hashlib.sha256(repr(_RECIPE).encode()).hexdigest()[:12]}"
    if root.is_dir():
        return root
    cache.mkdir(parents=True, exist_ok=True)
    with locked(cache / "root.lock") as lock:
        if not root.is_dir():
            install_missing(_BUILD_TOOLS, say)
            say("Building the nodes' root file system (once, about a minute)")
            partial = cache / "root.partial"
            if partial.exists():
                shutil.rmtree(partial)
            # In a namespace of its own, a build that is killed leaves no mount behind.
            run("unshare", "--mount", "mmdebstrap", *_RECIPE, partial, keep_open=(lock,))
            partial.rename(root)
    return root
