"""Runs Ansible's real commands, with a home of their own and none of the caller's settings."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
# Set this to another environment's bin folder to try another version of ansible-core.
ANSIBLE_BIN = Path(os.environ.get("GROUNDWORK_TEST_ANSIBLE_BIN", Path(sys.executable).parent))
_RECAP = re.compile(r"^(\S+) +: (ok=.*)$", re.MULTILINE)


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def words(self):
        """The output on one line, since Ansible wraps its messages."""
        return " ".join(self.output.split())

    @property
    def recap(self):
        return {
            host: {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", counts)}
            for host, counts in _RECAP.findall(self.stdout)
        }

    @property
    def changed(self):
        return {host: counts["changed"] for host, counts in self.recap.items()}


class Ansible:
    def __init__(self, folder, binaries=ANSIBLE_BIN, **environment):
        self.folder = folder
        self.binaries = binaries
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("ANSIBLE_", "TF_", "VCD_", "GROUNDWORK_", "PYTHONPATH"))
        } | {
            "ANSIBLE_HOME": str(folder / ".ansible"),
            "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
            "ANSIBLE_NOCOLOR": "true",
            "LC_ALL": "C.UTF-8",
            **{name: str(value) for name, value in environment.items()},
        }

    def run(self, program, *arguments, fails=False, **environment):
        done = subprocess.run(
            [self.binaries / program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        run = Run(done.returncode, done.stdout, done.stderr)
        assert bool(run.code) == fails, run.output
        assert "Traceback" not in run.output, run.output
        return run

    def playbook(self, playbook, *arguments, variables=None, **options):
        extra = ["-e", json.dumps(variables, default=str)] if variables else []
        return self.run("ansible-playbook", playbook, *extra, *arguments, **options)

    def plays(self, plays, *arguments, **options):
        path = self.folder / "plays.yml"
        path.write_text(yaml.safe_dump([{"gather_facts": False, **play} for play in plays], sort_keys=False))
        return self.playbook(path, *arguments, **options)

    def tasks(self, tasks, *arguments, **options):
        return self.plays([{"hosts": "localhost", "tasks": tasks}], *arguments, **options)

    def inventory(self, *sources):
        """What `ansible-inventory --list` gives, and the run."""
        run = self.run("ansible-inventory", "--list", *(f"--inventory={source}" for source in sources))
        return json.loads(run.stdout, object_hook=lambda item: item.get("__ansible_unsafe", item)), run


def check(*conditions, **keywords):
    """A task that asserts."""
    return {"ansible.builtin.assert": {"that": list(conditions), "quiet": True}, **keywords}
