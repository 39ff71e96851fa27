"""Real container nodes for end-to-end tests, without a cloud in front of them.

with running_lab() as lab:
    first, second = lab.start(machine("first", 10, disk(1, 512)), machine("second", 11))
    lab.ssh(first, "lsblk")
    inventory = lab.inventory({"kube_control_plane": [first], "kube_node": [second]})
"""

import json
import shlex
import shutil
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab import nodes
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.machines import (
    NETWORK,
    Machine,
    MachineDisk,
)

needs_nodes = pytest.mark.skipif(nodes.why_unavailable() is not None, reason=nodes.why_unavailable() or "")


def disk(unit, size_mb, *, bus=0, bus_type="paravirtual"):
    return MachineDisk(bus_type, bus, unit, size_mb)


def machine(name, host_number, *disks):
    """A machine at 10.77.0.<host_number>, with a boot disk at 0:0 before `disks`."""
    return Machine(str(uuid.uuid4()), name, name, str(NETWORK[host_number]), (disk(0, 16384), *disks))


class NodeLab:
    def __init__(self, home):
        self.home = home
        self.ssh_config = home / "ssh_config"
        self.in_network = home / "in-network"
        self.hypervisor = nodes.ContainerHypervisor(home)

    def start(self, *machines):
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.hypervisor.start, machines))
        return machines

    def set_disks(self, machine, *disks):
        """Adds, grows and removes data disks, and returns the machine as it now is."""
        changed = replace(machine, disks=(machine.disks[0], *disks))
        self.hypervisor.sync_disks(changed)
        return changed

    def run(self, machine, script, *, user="root"):
        command = ["ssh", "-F", self.ssh_config, "-o", "BatchMode=yes", f"{user}@{machine.address}"]
        return subprocess.run([*command, f"set -e\n{script}"], input="", capture_output=True, text=True)

    def ssh(self, machine, script, *, user="root"):
        """The output of a shell script, every command of which must succeed."""
        done = self.run(machine, script, user=user)
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    def inventory(self, groups, *, user="root"):
        """The path of an inventory of {group: machines}, with the inventory plugin's variables."""
        connection = {
            "ansible_user": user,
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_pipelining": True,
            "ansible_ssh_common_args": shlex.join(["-F", str(self.ssh_config)]),
            # Every lab has the same addresses, so labs must not share Ansible's open connections.
            "ansible_control_path_dir": str(self.home / "connections"),
        }
        children = {
            group: {"hosts": {machine.name: _host_variables(machine) for machine in machines}}
            for group, machines in groups.items()
        }
        path = self.home / "inventory.json"
        path.write_text(json.dumps({"all": {"vars": connection, "children": children}}, indent=2))
        return path


def _host_variables(machine):
    disks = sorted(machine.disks, key=lambda disk: (disk.bus, disk.unit))
    return {
        "ansible_host": machine.address,
        "ip": machine.address,
        "groundwork_address": f"vcd_vm.{machine.name}",
        "groundwork_id": f"urn:vcloud:vm:{machine.id}",
        "groundwork_disks": [{**asdict(disk), "address": None, "serial": None} for disk in disks],
    }


@contextmanager
def running_lab(prefix="lab-"):
    """A lab in a new home, whose path is short enough for ssh's control sockets. Skips without root."""
    if reason := nodes.why_unavailable():
        pytest.skip(reason)
    home = Path(tempfile.mkdtemp(prefix=prefix))
    try:
        nodes.prepare(home, print)
        yield NodeLab(home)
    finally:
        nodes.remove_all(home)
        shutil.rmtree(home)
