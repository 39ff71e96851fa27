"""Container nodes: a powered-on machine of the lab is a Debian system with systemd, sshd and loop disks.

`hypervisor` is the way in. It writes a node's folder (`layout`, `guest`) and starts one `supervisor` process,
which boots the node (`container`), plugs in its `disks` and `network`, and answers on a `control` socket.
"""

from .host import why_unavailable
from .hypervisor import ContainerHypervisor, prepare, remove_all
from .root import ensure_root

__all__ = ["ContainerHypervisor", "ensure_root", "prepare", "remove_all", "why_unavailable"]
