"""Container nodes, for real: needs root, and builds the root file system the first time."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab import nodes
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes import cgroups, loops
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes.host import wait_until
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes.layout import Lab
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.lab_nodes import disk, machine, needs_nodes, running_lab

pytestmark = needs_nodes

BY_PATH = "/dev/disk/by-path"
DISK = f"{BY_PATH}/pci-0000:00:10.0-scsi-0:0:1:0"
PLANT = f"""
echo 'label: gpt\n,' | sfdisk -q {DISK} && partx --update {DISK}
timeout 20 sh -c 'until test -b {DISK}-part1; do sleep 0.05; done'
mkfs.ext4 -q {DISK}-part1
echo "UUID=$(blkid -p -o value -s UUID {DISK}-part1) /app ext4 defaults 0 2" >> /etc/fstab
mount --mkdir /app
echo on disk > /app/planted
echo on root > /root/planted
"""
READ_PLANTED = "cat /app/planted /root/planted"
PLANTED = "on disk\non root"
BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
CHILD_ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}


@pytest.fixture
def lab():
    with running_lab() as lab:
        yield lab


def host_settings():
    """What a lab must never change. Other labs may come and go meanwhile, so their hubs are left out."""
    settings = {"swaps": [line.split()[0] for line in Path("/proc/swaps").read_text().splitlines()]}
    mounts = Path("/proc/self/mounts").read_text().splitlines()
    settings["mounts"] = [line for line in mounts if "/nodes/hub " not in line]
    settings["routes"] = Path("/proc/net/route").read_text()
    for path in Path("/proc/sys").rglob("*"):
        if (
            path.is_file()
            and path.stat().st_mode & 0o200
            and path.name not in ("ns_last_pid", "stat_refresh")
        ):
            with suppress(OSError):
                settings[str(path)] = path.read_text()
    return settings


def cgroups_of(home):
    prefix = Lab(home).cgroup_prefix
    return [Path(folder) for folder, _, _ in os.walk(cgroups.MOUNTS) if prefix in folder]


def supervisors(home):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if b".supervisor\0" + bytes(home) + b"\0" in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def watch_processes(home):
    """Descriptors for the nodes' processes. With those and the hub's mount go the lab's namespaces."""
    watched = []
    for group in cgroups_of(home):
        with suppress(OSError):
            watched += map(int, (group / "cgroup.procs").read_text().split())
    descriptors = []
    for pid in set(watched):
        with suppress(OSError):
            descriptors.append(os.pidfd_open(pid))
    return descriptors


def assert_nothing_left(home, processes):
    ended = select.select(processes, [], [], 0)[0]
    for descriptor in processes:
        os.close(descriptor)
    assert ended == processes
    assert cgroups_of(home) == []
    assert loops.backed_by(home) == []
    assert str(home) not in Path("/proc/self/mounts").read_text()
    assert list(home.iterdir()) == []
    wait_until(lambda: not supervisors(home), "the supervisors to end")


def test_nodes_are_separate_hosts_that_reach_only_each_other(lab):
    first, second = lab.start(machine("first", 10), machine("second", 11))
    identity = "hostname; cat /etc/machine-id /etc/ssh/ssh_host_ed25519_key.pub"
    assert not set(lab.ssh(first, identity).splitlines()) & set(lab.ssh(second, identity).splitlines())
    assert lab.ssh(first, "hostname; systemctl is-system-running") == "first\nrunning"
    assert lab.ssh(first, "systemd-detect-virt -qc; cat /run/systemd/container") == "lab"
    assert lab.ssh(first, "id -un; sudo -n id -un", user="debian") == "debian\nroot"
    assert lab.run(first, "systemctl is-enabled containerd").stdout == "disabled\n"
    assert lab.ssh(first, "ls /usr/lib/python3*/json/__pycache__/decoder.*.pyc")
    assert lab.ssh(first, f"head -1 < /dev/tcp/{second.address}/22").startswith("SSH-2.0")
    routes = subprocess.check_output([lab.in_network, "ip", "-json", "route"])
    assert [route["dst"] for route in json.loads(routes)] == ["10.77.0.0/24"]


def test_a_node_cannot_reach_the_kernels_swap_or_settings(lab):
    (node,) = lab.start(machine("node", 10))
    # The file does not exist, so even without the filter nothing would be switched on.
    swapon = "import ctypes as c; print(c.CDLL(None, use_errno=True).swapon(b'/absent', 0), c.get_errno())"
    assert lab.ssh(node, f'python3 -c "{swapon}"') == "-1 1"
    assert lab.ssh(node, "swapon --show; swapoff --all") == ""
    writable = (
        "test -w /proc/sys/kernel/pid_max || echo no; test -w /proc/sys/net/ipv4/ip_forward && echo yes"
    )
    assert lab.ssh(node, writable) == "no\nyes"
    assert lab.ssh(node, "sysctl -n vm.overcommit_memory kernel.panic") == "1\n10"


def test_disks_come_grow_and_go_while_the_node_runs(lab):
    node, neighbour = lab.start(machine("node", 10), machine("neighbour", 11, disk(1, 8)))
    labels = "cd /sys/bus/pci/devices; grep -H . */label"
    assert lab.ssh(node, f"ls /sys/block; {labels}") == "0000:00:10.0/label:SCSI0"

    node = lab.set_disks(node, disk(1, 64), disk(2, 32, bus=1))
    lab.ssh(node, PLANT)
    assert lab.ssh(node, labels).splitlines()[1] == "0000:00:11.0/label:SCSI1"
    assert lab.ssh(node, f"ls {BY_PATH}").split() == [
        "pci-0000:00:10.0-scsi-0:0:1:0",
        "pci-0000:00:10.0-scsi-0:0:1:0-part1",
        "pci-0000:00:11.0-scsi-0:0:2:0",
    ]

    node = lab.set_disks(node, disk(1, 128))
    assert lab.ssh(node, f"lsblk -dno SIZE; ls {BY_PATH} | wc -l; ls /dev/loop* | wc -l") == "128M\n2\n2"
    assert lab.ssh(node, labels) == "0000:00:10.0/label:SCSI0"
    assert lab.ssh(node, READ_PLANTED) == PLANTED
    assert lab.ssh(neighbour, "lsblk -no SIZE") == "8M"
    wait_until(lambda: len(loops.backed_by(lab.home)) == 2, "the removed disk's loop device to go")

    lab.ssh(node, f"umount /app; partx --delete $(realpath {DISK})")
    wait_until(lambda: "part1" not in lab.ssh(node, f"ls {BY_PATH}"), "the partition to go")


def test_a_disk_removed_while_mounted_leaves_its_slot_free(lab):
    (node,) = lab.start(machine("node", 10, disk(1, 64)))
    lab.ssh(node, PLANT)
    node = lab.set_disks(lab.set_disks(node), disk(1, 32))
    assert lab.ssh(node, f"wipefs {DISK}; lsblk -no SIZE") == "32M"
    lab.hypervisor.stop(node)
    assert loops.backed_by(lab.home) == []


@pytest.mark.parametrize("event", ["stop", "reboot", "poweroff", "crash"])
def test_data_and_mounts_come_back(lab, event):
    (node,) = lab.start(machine("node", 10, disk(1, 64)))
    first_boot = lab.ssh(node, PLANT + BOOT_ID)
    if event == "stop":
        lab.hypervisor.stop(node)
        assert lab.run(node, "true").returncode == 255
        node = lab.set_disks(node, disk(1, 96))
    elif event == "crash":
        os.kill(*supervisors(lab.home), signal.SIGKILL)
    else:
        lab.run(node, event)
    if event == "reboot":
        wait_until(lambda: lab.run(node, BOOT_ID).stdout.strip() not in ("", first_boot), "the next boot", 90)
    else:
        wait_until(lambda: not supervisors(lab.home) and not loops.backed_by(lab.home), "power-off")
        nodes.ContainerHypervisor(lab.home).start(node)
    assert lab.ssh(node, READ_PLANTED) == PLANTED
    assert lab.ssh(node, "lsblk -dno SIZE") == f"{node.disks[1].size_mb}M"


def test_starting_and_preparing_again_disturb_nothing(lab):
    (node,) = lab.start(machine("node", 10))
    boot = lab.ssh(node, BOOT_ID)
    nodes.prepare(lab.home, pytest.fail)
    lab.start(node)
    assert lab.ssh(node, BOOT_ID) == boot


def test_a_replacement_is_a_new_host_that_ssh_trusts(lab):
    (old,) = lab.start(machine("node", 10, disk(1, 64)))
    old_key = lab.ssh(old, PLANT + "cat /etc/ssh/*.pub")
    lab.hypervisor.destroy(old)
    (new,) = lab.start(machine("node", 10, disk(1, 64)))
    assert lab.ssh(new, f"ls /root; wipefs {DISK}") == ""
    assert lab.ssh(new, "cat /etc/ssh/*.pub") != old_key


def test_a_machine_without_an_address_boots_and_can_get_one(lab):
    node = machine("node", 10)
    lab.start(replace(node, address=None))
    lab.hypervisor.stop(node)
    lab.start(replace(node, hostname="renamed"))
    assert lab.ssh(node, "hostname") == "renamed"


def test_a_failed_boot_says_why_and_leaves_nothing_running(lab):
    (node,) = lab.start(machine("node", 10, disk(1, 8)))
    lab.ssh(node, "rm /sbin/init")
    lab.hypervisor.stop(node)
    with pytest.raises(GroundworkError, match=r"node did not start.*No such file"):
        lab.start(node)
    assert (cgroups_of(lab.home), loops.backed_by(lab.home)) == ([], [])


def test_two_labs_use_the_same_address_and_any_home(lab):
    with running_lab(prefix="it's 100%, лаб: " + "x" * 100) as other:
        (here,) = lab.start(machine("here", 10))
        (there,) = other.start(replace(here, hostname="there", disks=(disk(1, 8),)))
        assert (lab.ssh(here, "hostname"), other.ssh(there, "hostname")) == ("here", "there")
    assert lab.ssh(here, "hostname") == "here"


def test_ansible_reboots_a_node(lab):
    (node,) = lab.start(machine("node", 10))
    boot = lab.ssh(node, BOOT_ID)
    ansible = [
        Path(sys.executable).with_name("ansible"),
        "-i",
        lab.inventory({"nodes": [node]}, user="debian"),
    ]
    done = subprocess.run([*ansible, "all", "-b", "-m", "reboot"], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert lab.ssh(node, BOOT_ID) != boot


def test_a_node_keeps_no_mount_or_loop_device_of_the_host(lab, tmp_path):
    image = tmp_path / "image"
    subprocess.run(["mkfs.ext4", "-q", image, "8M"], check=True, capture_output=True)
    subprocess.run(["mount", "--mkdir", "-o", "loop", image, tmp_path / "mounted"], check=True)
    try:
        lab.hypervisor.destroy(*lab.start(machine("gone", 11, disk(1, 8))))
        lab.start(machine("node", 10))
        assert len(loops.backed_by(tmp_path)) == 1
    finally:
        subprocess.run(["umount", tmp_path / "mounted"], check=True)
    loops.wait_until_freed(tmp_path)


@pytest.mark.parametrize("damage", ["none", "supervisors killed", "folders deleted"])
def test_remove_all_leaves_the_host_as_it_was(damage):
    before = host_settings()
    with running_lab() as lab:
        first, _ = lab.start(machine("first", 10, disk(1, 64)), machine("second", 11, disk(1, 64)))
        lab.ssh(first, PLANT + "systemctl start containerd; sysctl net.ipv4.ip_forward=1")
        processes = watch_processes(lab.home)
        assert processes
        assert host_settings() == before
        if damage == "supervisors killed":
            for pid in supervisors(lab.home):
                os.kill(pid, signal.SIGKILL)
        elif damage == "folders deleted":
            for node in Lab(lab.home).nodes():
                shutil.rmtree(node.folder, ignore_errors=True)
        nodes.remove_all(lab.home)
        assert_nothing_left(lab.home, processes)
    assert host_settings() == before


LAUNCHER = """
import pathlib, signal, sys
from support.lab_nodes import NodeLab, disk, machine
print(flush=True)
NodeLab(pathlib.Path(sys.argv[1])).start(*(machine(f"n{n}", n, disk(1, 8)) for n in (10, 11)))
signal.pause()
"""


@pytest.mark.parametrize("seconds", [0.02, 0.1, 0.3, 0.6, 3])
def test_remove_all_after_the_launcher_is_killed(seconds):
    before = host_settings()
    with running_lab() as lab:
        command = [sys.executable, "-c", LAUNCHER, lab.home]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=CHILD_ENVIRONMENT) as launcher:
            assert launcher.stdout.readline()
            time.sleep(seconds)
            launcher.kill()
        processes = watch_processes(lab.home)
        nodes.remove_all(lab.home)
        assert_nothing_left(lab.home, processes)
    assert host_settings() == before


ONLY_V2 = """
from support.lab_nodes import machine, running_lab
with running_lab() as lab:
    (node,) = lab.start(machine("node", 10))
    print(lab.ssh(node, "stat -fc %T /sys/fs/cgroup; grep ^0: /proc/1/cgroup; systemctl is-system-running"))
"""


def test_a_host_with_only_cgroup_v2():
    unified = cgroups.MOUNTS / "unified"
    if not unified.exists():
        pytest.skip("only a hybrid host needs to pretend")
    pretend = f'mount --bind {unified} {cgroups.MOUNTS} && exec "$@"'
    command = ["unshare", "--mount", "sh", "-c", pretend, "sh", sys.executable, "-c", ONLY_V2]
    output = subprocess.check_output(command, text=True, env=CHILD_ENVIRONMENT)
    assert output.split() == ["cgroup2fs", "0::/init.scope", "running"]
