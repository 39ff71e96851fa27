"""Real PostgreSQL and S3 servers, Terraform as the other side, crowds and kills.

STATE_SERVERS names a folder with initdb, postgres and weed; docs/state.md says how to get them.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.locking import force_unlock, lock_holder
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.store import Store, locked
from support.backend_contract import BRIEF, RESOURCE, Contract, only
from support.disk_order import CATALOG, disk, disks_of, vm
from support.projects import actions, plan_options
from support.state_servers import SECRET, HttpStates, eventually, local_place, postgresql, seaweedfs, serving
from support.vcd_wire import Wire

BINARIES = Path(os.environ.get("STATE_SERVERS", ""))
GROUNDWORK = Path(sys.executable).with_name("groundwork")
KILL_ROUNDS = int(os.environ.get("GROUNDWORK_TEST_KILL_ROUNDS", "1"))
# Holds the lock until the file `go` appears.
WAITING = """
resource "terraform_data" "waiting" {
  provisioner "local-exec" { command = "touch began; until [ -e go ]; do sleep 0.1; done" }
}
"""

pytestmark = pytest.mark.skipif("STATE_SERVERS" not in os.environ, reason="STATE_SERVERS is not set")
needs_terraform = pytest.mark.skipif("PLUGIN_DIR" not in os.environ, reason="tools/peers was not evaluated")


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with seaweedfs(BINARIES, tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def pg():
    with postgresql(BINARIES) as server:
        yield server


@pytest.fixture
def http():
    with serving(HttpStates()) as server:
        yield server


@pytest.fixture(params=["local", "http", "s3", "pg"])
def place(request, tmp_path):
    if request.param == "local":
        return local_place(tmp_path / "kept")
    return request.getfixturevalue(request.param).place()


class TestContract(Contract):
    @pytest.fixture(params=["s3", "pg"])
    def place(self, request):
        return request.getfixturevalue(request.param).place()


@contextmanager
def started(folder, program, *words):
    environment = {name: os.environ[name] for name in ("PATH", "HOME")} | {"CHECKPOINT_DISABLE": "1"}
    with subprocess.Popen(
        [program, *words],
        cwd=folder.path,
        env=environment | folder.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            (folder.path / "go").touch()
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def run(folder, program, *words, code=0):
    with started(folder, program, *words) as process:
        output = process.communicate()[0]
    (folder.path / "go").unlink()
    assert process.returncode == code, output
    return output


@pytest.mark.peers
@needs_terraform
def test_terraform_and_we_share_the_state_and_keep_each_other_out(place, tmp_path):
    theirs, ours = place.folder(tmp_path / "theirs", RESOURCE), place.folder(tmp_path / "ours", RESOURCE)
    run(theirs, "terraform", "init")
    with ours.project().open_state("apply"):
        assert "Error acquiring the state lock" in run(theirs, "terraform", "plan", code=1)
    ours.apply()
    ours.project().location.initialise({})
    run(ours, "terraform", "init")
    run(theirs, "terraform", "plan", "-detailed-exitcode")
    with ours.project().open_state("apply"):
        assert "Error acquiring the state lock" in run(theirs, "terraform", "plan", code=1)
    with started(theirs.write(RESOURCE + WAITING), "terraform", "apply", "-auto-approve") as process:
        eventually((theirs.path / "began").stat)
        with pytest.raises(GroundworkError, match="Error acquiring the state lock"):
            ours.plan()
        (theirs.path / "go").touch()
        assert process.wait() == 0
    # In Terraform's folder, by its record of the backend.
    assert actions(theirs.plan()) == {}
    if place.type != "http":
        place.folder(ours.path, RESOURCE, workspace="blue").apply()
        theirs.write(RESOURCE).environment["TF_WORKSPACE"] = "blue"
        run(theirs, "terraform", "plan", "-detailed-exitcode")


@pytest.mark.peers
@needs_terraform
def test_a_lock_of_terraform_ends_only_by_force(place, tmp_path):
    only(place, "s3", "http", "pg")
    folder = place.folder(tmp_path, WAITING)
    run(folder, "terraform", "init")
    with started(folder, "terraform", "apply", "-auto-approve") as process:
        eventually((tmp_path / "began").stat)
        os.killpg(process.pid, signal.SIGSTOP)
        with pytest.raises(GroundworkError, match="state lock"), locked(place.storage(**BRIEF), "apply"):
            pass
        lock_id = lock_holder(place.storage())["ID"]
        assert "successfully unlocked" in run(folder, GROUNDWORK, "force-unlock", "-force", lock_id)
        assert actions(folder.plan()) == {"terraform_data.waiting": "create"}


def test_the_lock_of_a_holder_that_went_silent_is_taken_over_and_the_holder_stops(place, tmp_path):
    only(place, "s3", "pg")
    later = 'resource "terraform_data" "later" { input = terraform_data.waiting.id }'
    frozen = place.folder(tmp_path / "frozen", WAITING + later, BRIEF)
    with started(frozen, GROUNDWORK, "apply", "-auto-approve") as process:
        eventually((frozen.path / "began").stat)
        os.kill(process.pid, signal.SIGSTOP)
        other = place.folder(tmp_path / "other", RESOURCE)
        other.apply()
        (frozen.path / "go").touch()
        os.kill(process.pid, signal.SIGCONT)
        assert "no longer holds the lock" in " ".join(process.communicate()[0].split())
    assert other.addresses == ["terraform_data.a"]


def test_twenty_applies_at_once_work_one_at_a_time(place, tmp_path):
    together, working = threading.Barrier(20), threading.Lock()
    text = "".join(f'resource "terraform_data" "n{number}" {{}}\n' for number in range(20))

    def apply(number):
        project = place.folder(tmp_path / str(number), text, lock_timeout=300).project()
        together.wait()
        with project.open_state("apply") as store:
            assert working.acquire(blocking=False)
            project.apply(project.plan(store, plan_options(targets=[f"terraform_data.n{number}"])), store)
            working.release()

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(apply, range(20)))
    state = Store(place.storage()).state
    assert (len(state.objects), state.serial) == (20, 20)


def count(cloud, type):
    wire = Wire(cloud.environment)
    wire.log_in()
    only_machines = "isVAppTemplate==false" if type == "vm" else "name==*"
    return int(wire.query(type, only_machines).xml.get("total"))


def test_after_a_kill_the_next_job_needs_nothing_from_the_dead_one(place, tmp_path):
    text = CATALOG + vm('"vm-${count.index}"', "count = 3")
    text += "".join(disk(f"d{unit}", unit, "count = 3", of="vcd_vm.server[count.index]") for unit in (1, 2))
    chance = random.Random(place.type)

    def job():
        shutil.rmtree(tmp_path / "job", ignore_errors=True)
        folder = place.folder(tmp_path / "job", text, cloud.environment)
        folder.project().record_init()
        return folder

    def writes():
        return sum(
            request.method != "GET" and "session" not in request.path for request in list(cloud.requests)
        )

    def kill(command, most_writes):
        last = writes() + chance.randint(1, most_writes)
        with started(job(), GROUNDWORK, command, "-auto-approve") as process:
            while writes() < last and process.poll() is None:
                time.sleep(0.002)
            assert process.poll() in (None, 0), process.stdout.read()
            time.sleep(chance.uniform(0, 0.02))
        if place.type == "http" and (holder := lock_holder(place.storage())):
            force_unlock(place.storage(), holder["ID"])

    with VcdSimulator(task_seconds=(0.0, 0.05), seed=1) as cloud:
        for _ in range(KILL_ROUNDS):
            for most_writes in (3, 12):
                kill("apply", most_writes)
            job().apply()
            assert (count(cloud, "vm"), count(cloud, "vApp")) == (3, 3)
            assert disks_of(cloud) == {f"vm-{number}": [(0, 0), (0, 1), (0, 2)] for number in range(3)}
            assert actions(job().plan()) == {}
            kill("destroy", 10)
            job().destroy()
            assert (count(cloud, "vm"), count(cloud, "vApp"), job().addresses) == (0, 0, [])


def test_a_refused_login_is_not_an_empty_state(place):
    only(place, "s3", "pg")
    wrong = json.loads(json.dumps(place.environment).replace(SECRET, "mistaken-secret"))
    with pytest.raises(GroundworkError, match=r"Signature|authentication failed") as caught:
        Store(place.storage(**wrong))
    assert "mistaken-secret" not in str(caught.value)
