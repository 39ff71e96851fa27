"""The disks role on container nodes, with real tools and planted files. Each test has its own node."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from support.lab_nodes import disk, machine, running_lab

PLAYBOOK = """
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - import_role: {name: groundwork.infra.disks}
      always:
        - copy: {content: "{{ disks_result | to_json }}", dest: "{{ playbook_dir }}/result.json"}
          delegate_to: localhost
          check_mode: false
          diff: false
"""

# Runs the module's code on the node as a plain script: much quicker than a playbook, and it can be
# killed before a chosen step.
DIRECT = """
import json, os, sys
from pathlib import Path
sys.path.insert(0, "/opt")
from disks import converge, node
layout, kill_before = json.loads(sys.argv[1])
real, done = converge.execute, []
def execute(node, step):
    if len(done) == kill_before:
        print("null", flush=True)
        os._exit(0)
    done.append(real(node, step))
converge.execute = execute
print(json.dumps(converge.converge(node.Node(Path("/")), layout, [], 2, False)))
"""
SOURCE = Path(__file__).parents[2] / "plugins/module_utils"
HOST_NUMBERS = count(10)


def at(unit, bus=0):
    return f"/dev/disk/by-path/pci-0000:00:1{bus}.0-scsi-0:0:{unit}:0"


def partition(unit):
    return f"""
        echo start=2048 | sfdisk -q --no-reread --no-tell-kernel {at(unit)}; partx -u {at(unit)}
        until [ -b {at(unit)}-part1 ]; do sleep 0.05; done
    """


def plant(device, name="planted"):
    return f"mount {device} /mnt; mkdir -p /mnt/$(dirname {name}); echo precious > /mnt/{name}; umount /mnt"


class Host:
    def __init__(self, lab, disks):
        number = next(HOST_NUMBERS)
        self.lab, self.machine = lab, machine(f"node{number}", number, *disks)
        lab.start(self.machine)
        archive = subprocess.run(["tar", "-cC", SOURCE, "disks"], capture_output=True, check=True).stdout
        unpack = ["ssh", "-F", lab.ssh_config, f"root@{self.machine.address}", "tar -xC /opt"]
        subprocess.run(unpack, input=archive, check=True)

    def sh(self, script):
        return self.lab.ssh(self.machine, script)

    def set_disks(self, *disks):
        self.machine = self.lab.set_disks(self.machine, *disks)

    def role(self, layout, *flags):
        home = self.lab.home
        (home / "play.yml").write_text(PLAYBOOK)
        (home / "result.json").unlink(missing_ok=True)
        command = [Path(sys.executable).with_name("ansible-playbook"), home / "play.yml", *flags]
        command += ["-i", self.lab.inventory({"nodes": [self.machine]})]
        command += ["-e", json.dumps({"disks_layout": layout})]
        done = subprocess.run(command, input="", capture_output=True, text=True, cwd=home)
        assert (home / "result.json").exists(), done.stdout + done.stderr
        return json.loads((home / "result.json").read_text())

    def direct(self, layout, kill_before=None):
        return json.loads(self.sh(f"python3 - '{json.dumps([layout, kill_before])}' <<'END'\n{DIRECT}\nEND"))

    def converge(self, layout):
        """Applies a layout, and checks that a second run has nothing to do."""
        result = self.direct(layout)
        assert "failed" not in result, result["msg"]
        again = self.direct(layout)
        assert not again["changed"] and "failed" not in again, again
        return result

    def checksums(self, *units):
        return self.sh("cksum /etc/fstab " + " ".join(map(at, units)))

    def size_mb(self, folder):
        return int(self.sh(f"df -m --output=size {folder} | tail -1"))


@pytest.fixture(scope="module")
def lab():
    with running_lab("disks-") as lab:
        yield lab


@pytest.fixture
def start(lab):
    hosts = []

    def start(*disks):
        hosts.append(Host(lab, disks))
        return hosts[-1]

    yield start
    for host in hosts:
        lab.hypervisor.destroy(host.machine)


def test_the_role_lays_out_blank_disks_that_come_back_after_a_restart(start):
    host = start(disk(0, 400, bus=1), disk(2, 64), disk(1, 64), disk(3, 64), disk(4, 64, bus_type="sata"))
    layout = [
        {"unit": "1", "fstype": "swap"},
        {"bus": "1", "unit": 0, "fstype": "xfs", "mount": "/app/my db", "owner": "daemon", "mode": "0750"},
        {"unit": 2, "fstype": "ext4", "mount": "/app/", "options": "noatime,nodev", "label": "app"},
        {"unit": 4, "fstype": "ext4", "mount": "/logs"},
    ]
    host.sh(r"printf '# caf\351\r\ntmpfs\t/srv  tmpfs defaults' > /etc/fstab; cp /etc/fstab /root/fstab")
    before, swaps = host.checksums(1, 2, 3), Path("/proc/swaps").read_text().count("\n")

    predicted = host.role(layout, "--check", "--diff")
    assert predicted["changed"] and host.checksums(1, 2, 3) == before
    result = host.role(layout)
    assert not result["failed"] and result["actions"] == predicted["actions"]
    assert not host.role(layout)["changed"]

    host.sh("cmp -n $(stat -c %s /root/fstab) /root/fstab /etc/fstab; echo precious > '/app/my db/planted'")
    assert (
        host.sh(f"blkid -p -o value -s PTTYPE {at(2)}; blkid -p -o value -s TYPE {at(1)}-part1")
        == "gpt\nswap"
    )
    assert Path("/proc/swaps").read_text().count("\n") == swaps
    assert host.checksums(3).splitlines()[-1] == before.splitlines()[-1]
    host.lab.hypervisor.stop(host.machine)
    host.lab.start(host.machine)
    assert host.sh("cat '/app/my db/planted'; stat -c '%U %a' '/app/my db'") == "precious\ndaemon 750"
    assert host.sh("findmnt -no SOURCE '/app/my db'") == host.sh(f"realpath {at(0, bus=1)}-part1")
    assert "nodev,noatime" in host.sh("findmnt -no OPTIONS /app")


def test_file_systems_are_adopted_with_their_data_and_mounts(start):
    host = start(disk(1, 64), disk(2, 400), disk(3, 64))
    host.sh(f"""
        mkfs.ext4 -q {at(1)}; {plant(at(1))}
        {partition(2)}
        mkfs.xfs -q -L db {at(2)}-part1; {plant(at(2) + "-part1")}
        mkfs.ext4 -q {at(3)}; {plant(at(3))}
        mkdir /app /db /old
        echo "$(realpath {at(1)}) /app ext4 noatime 0 2" >> /etc/fstab
        echo 'LABEL=db /db xfs defaults 0 0' >> /etc/fstab
        mount /app; mount {at(3)} /old
    """)
    mount_ids = host.sh("findmnt -no ID /app; findmnt -no ID /old")
    layout = [
        {"unit": 1, "fstype": "ext4", "mount": "/app"},
        {"unit": 2, "fstype": "xfs", "mount": "/db"},
        {"unit": 3, "fstype": "ext4", "mount": "/new"},
    ]
    assert "stays on /old" in host.converge(layout)["warnings"][0]
    assert host.sh("cat /app/planted /db/planted /old/planted /new/planted").split() == ["precious"] * 4
    assert host.sh("findmnt -no ID /app; findmnt -no ID /old") == mount_ids
    assert host.sh("findmnt --fstab -no SOURCE /app") == "UUID=" + host.sh(
        f"blkid -p -o value -s UUID {at(1)}"
    )
    assert host.sh("findmnt --fstab -no OPTIONS /app").startswith("noatime,nofail")

    layout[0]["options"] = ["nosuid"]
    host.converge(layout)
    assert "nosuid" in host.sh("findmnt -no OPTIONS /app")


def test_refusals_leave_every_disk_as_it_was(start):
    units = (1, 2, 3, 4, 5, 6, 8, 9, 10, 11)
    host = start(*(disk(unit, 48) for unit in units))
    host.sh(f"""
        mkfs.ext2 -q {at(2)}
        echo precious | dd of={at(3)} bs=1M seek=40 status=none
        {partition(4)}
        printf 'LUKS\\272\\276\\0\\1' > {at(5)}
        mkfs.ext4 -q {at(6)}; mkdir -p /boot; mount -r {at(6)} /boot
        mkfs.ext2 -q {at(8)}; mkdir /busy; mount -r {at(8)} /busy
        mkdir -p /d9/deep; echo precious > /d9/deep/planted
        mkfs.ext4 -q {at(10)}; cat {at(10)} > {at(11)}
    """)
    before = host.checksums(*units)
    result = host.role([{"unit": unit, "fstype": "ext4", "mount": f"/d{unit}"} for unit in units[:-1]])
    reasons = ["ext2", "unknown kind", "partition 1", "LUKS", "system disk", "/busy", "planted", "also on"]
    assert result["failed"] and not result["changed"]
    for line, reason in zip(result["msg"].splitlines(), [*reasons, "Nothing was changed"], strict=True):
        assert reason in line
    assert sorted(result["wipe_tokens"]) == ["disk 0:2", "disk 0:3", "disk 0:4", "disk 0:5"]
    assert (
        "is not a user"
        in host.direct([{"unit": 1, "fstype": "ext4", "mount": "/a", "owner": "9" * 11}])["msg"]
    )
    assert "should have 50 MiB" in host.direct([{"unit": 1, "fstype": "swap", "size_mb": 50}])["msg"]
    assert host.checksums(*units) == before


def test_consent_wipes_that_data_on_that_disk_once(start):
    host = start(disk(1, 48), disk(2, 48))
    host.sh(f"""
        {partition(1)}
        mkfs.ext2 -q {at(1)}-part1; cat {at(1)} > /root/image; cat /root/image > {at(2)}
        echo "UUID=$(blkid -p -o value -s UUID {at(1)}-part1) /app ext2 nofail" >> /etc/fstab
        systemctl daemon-reload
    """)
    entry = {"unit": 1, "fstype": "ext4", "mount": "/app"}
    entry["wipe"] = [host.direct([entry])["wipe_tokens"]["disk 0:1"]]
    assert "other data or another disk" in host.direct([{**entry, "unit": 2}])["msg"]
    host.converge([entry])
    assert host.sh("findmnt -no FSTYPE /app; grep -c /app /etc/fstab") == "ext4\n1"

    host.sh(f"umount /app; cat /root/image > {at(1)}")
    assert "other data or another disk" in host.direct([entry])["msg"]
    host.sh(f"cmp /root/image {at(1)}; cmp /root/image {at(2)}")


def test_a_run_killed_before_any_step_is_finished_by_the_next(start):
    units = (1, 2, 3, 4, 5, 6, 8, 9)
    host = start(*(disk(unit, 24) for unit in units))
    for step, unit in enumerate(units, 1):
        layout = [{"unit": unit, "fstype": "ext4", "mount": f"/d{unit}", "mode": "0700"}]
        assert host.direct(layout, kill_before=step) is None
        assert "failed" not in host.direct(layout)
        state = host.sh(f"findmnt -no FSTYPE /d{unit}; stat -c %a /d{unit}; grep -c /d{unit} /etc/fstab")
        assert state.split() == ["ext4", "700", "1"]

    # Once it is finished, a partition that has lost its superblock is damaged data, not unfinished work.
    host.sh(f"umount /d9; dd if=/dev/zero of={at(9)}-part1 bs=4k count=1 status=none")
    assert "no known file system" in host.direct(layout)["msg"]


def test_grown_disks_are_filled_and_keep_their_files(start):
    host = start(disk(1, 32), disk(2, 64), disk(3, 400))
    layout = [
        {"unit": 1, "fstype": "swap"},
        {"unit": 2, "fstype": "ext4", "mount": "/app"},
        {"unit": 3, "fstype": "xfs", "mount": "/db"},
    ]
    first = host.converge(layout)
    mount_id = host.sh("echo precious | tee /app/planted > /db/planted; findmnt -no ID /db")
    host.set_disks(disk(1, 96), disk(2, 256), disk(3, 900))
    result = host.converge(layout)
    assert host.size_mb("/db") > 800 and host.sh("findmnt -no ID /db") == mount_id
    assert int(host.sh(f"blkid -p -o value -s FSSIZE {at(1)}-part1")) > 90 << 20
    if any("CAP_SYS_RESOURCE" in warning for warning in result["warnings"]):
        host.sh("umount /app")
        result = host.converge(layout)
    assert host.size_mb("/app") > 200
    assert host.sh("cat /app/planted /db/planted").split() == ["precious"] * 2
    assert [found["uuid"] for found in result["disks"]] == [found["uuid"] for found in first["disks"]]


def test_files_inside_an_adopted_parent_are_not_mounted_over(start):
    host = start(disk(1, 32), disk(2, 32))
    host.sh(f"mkfs.ext4 -q {at(1)}; {plant(at(1), 'db/planted')}")
    layout = [
        {"unit": 2, "fstype": "ext4", "mount": "/app/db"},
        {"unit": 1, "fstype": "ext4", "mount": "/app"},
    ]
    assert "/app/db/planted is in the way" in host.direct(layout)["msg"]
    assert host.sh("cat /app/db/planted") == "precious"


def test_a_file_system_is_not_grown_over_the_data_after_it(start):
    host = start(disk(1, 128))
    host.sh(f"mkfs.ext4 -q {at(1)} 48M; echo precious | dd of={at(1)} bs=1M seek=48 conv=fsync status=none")
    result = host.converge([{"unit": 1, "fstype": "ext4", "mount": "/app"}])
    assert "is not empty" in result["warnings"][0] and host.size_mb("/app") < 48
    assert host.sh(f"dd if={at(1)} bs=1M skip=48 count=1 status=none | head -1") == "precious"
