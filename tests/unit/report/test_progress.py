import io

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.addresses import parse_address
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import SENSITIVE, Object, mark
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.progress import Progress
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.secrets import Secrets
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.model import Slot

VM = Slot(parse_address("vcd_vm.a"))


class Watched:
    def __init__(self, **options):
        self.now, self.batches = 0.0, []
        self.progress = Progress(self.batches.append, Secrets(), clock=lambda: self.now, **options)

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.progress.idle()

    @property
    def lines(self):
        self.progress.close()
        return "\n".join(self.batches).split("\n")


@pytest.fixture
def run():
    return Watched()


def test_the_lines_of_a_replacement(run):
    run.progress.started(VM, "delete", Object({"id": "old"}))
    run.wait(11)
    run.progress.finished(VM, "delete", None, 11)
    run.progress.started(VM, "create", None)
    run.wait(21)
    run.progress.finished(VM, "create", Object({"id": "new\x1b\n"}), 62)
    run.wait(30)
    assert run.lines == [
        "vcd_vm.a: Destroying... [id=old]",
        "vcd_vm.a: Still destroying... [id=old, 10s elapsed]",
        "vcd_vm.a: Destruction complete after 11s",
        "vcd_vm.a: Creating...",
        "vcd_vm.a: Still creating... [10s elapsed]",
        "vcd_vm.a: Still creating... [20s elapsed]",
        r"vcd_vm.a: Creation complete after 1m2s [id=new\x1b\n]",
    ]


def test_a_secret_is_learned_before_it_is_shown(run):
    run.progress.finished(VM, "create", Object({"id": "x-hunter22", "key": mark("hunter22", SENSITIVE)}), 0)
    run.progress.note(VM, "using hunter22\nnow")
    assert run.lines == [
        "vcd_vm.a: Creation complete after 0s [id=(sensitive value)]",
        "vcd_vm.a: using (sensitive value)",
        "vcd_vm.a: now",
    ]


def test_busy_runs_are_written_in_few_batches(run):
    for _ in range(10_000):
        run.now += 0.0001
        run.progress.note(VM, "x")
    assert 4 <= len(run.batches) <= 5
    assert len(run.lines) == 10_000


def test_the_bar_counts_operations_and_is_taken_away():
    terminal = io.StringIO()
    run = Watched(terminal=terminal)
    run.progress.applying(2)
    for verb in ("create", "provision"):
        run.progress.started(VM, verb, None)
        run.progress.finished(VM, verb, None, 0)
    run.progress.started(VM, "update", None)
    run.progress.failed(VM, "update")
    run.wait(1)
    assert terminal.getvalue() == "[##########----------] 1/2, 0 running, 1 failed, 1s"
    assert run.lines[-1] == "vcd_vm.a: Modifications failed after 0s"
    assert terminal.getvalue().endswith("\r\x1b[K")
