"""A run that dies at any of its writes to the cloud is finished by the next, with no consent needed."""

import itertools
import shutil
from contextlib import suppress

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.consent import unconsented
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.vcd_estate import POOL, Estate, disk, estate_in, vm

SETTINGS = f"""
  cpus        = 4
  description = "the database"
  metadata    = {{ role = "db" }}
  {POOL}
  override_template_disk {{
    bus_type    = "paravirtual"
    bus_number  = 0
    unit_number = 0
    size_in_mb  = 20480
  }}
"""


def killed_at(estate, write, heir):
    """Apply until that write has been sent, and leave in `heir` what a kill would. False if none is."""

    def die():
        shutil.copytree(estate.path, heir.path)
        estate.sim.faults.status(400, times=None)

    fault = estate.sim.faults.before(die, method="POST", path="/api/v", skip=write)
    with suppress(GroundworkError):
        estate.apply()
    estate.sim.faults.clear()
    return bool(fault.hits)


@pytest.mark.parametrize("kind", ["vcd_vm", "vcd_vapp_vm"])
def test_a_create_is_finished_wherever_it_was_killed(tmp_path, kind):
    for write in itertools.count():
        with estate_in(tmp_path / f"killed-{write}") as estate:
            estate.write(vm(SETTINGS, kind) + disk(1, kind=kind) + disk(2, kind=kind))
            heir = Estate(tmp_path / f"heir-{write}", estate.sim)
            if not killed_at(estate, write, heir):
                break
            assert not unconsented(heir.plan(), []), write
            heir.converge()
            made = estate.sim.vm("db")
            assert (len(estate.sim.vms), len(estate.sim.vapps), made.running) == (1, 1, True), write
            assert (made.description, made.spec.disks[0].size_mb) == ("the database", 20480), write
            assert estate.sim.disk_order("db") == [(0, 0), (0, 1), (0, 2)], write
    assert write >= 6
