"""VMs, vApps and networks, through the engine and against the simulator."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.log import logged_run
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.secrets import Secrets
from support.vcd_estate import POOL, VAPP, disk, estate_in, vm


@pytest.fixture
def estate(tmp_path):
    with estate_in(tmp_path) as made:
        yield made


KINDS = ["vcd_vm", "vcd_vapp_vm"]
EVERYTHING = """
  description            = "база <данных> & \\"more\\""
  computer_name          = "db-1"
  cpus                   = "4"
  cpu_cores              = 2
  memory                 = 2048
  memory_priority        = "HIGH"
  cpu_reservation        = 100
  cpu_hot_add_enabled    = true
  memory_hot_add_enabled = true
  firmware               = "efi"
  storage_profile        = "VC7-SSD"
  guest_properties       = { "user-data" = "a\\nb", hostname = "db" }
  expose_hardware_virtualization = true
  network_dhcp_wait_seconds      = 30
  network {
    type               = "org"
    name               = "lab"
    ip_allocation_mode = "DHCP"
    adapter_type       = "e1000"
  }
  network {
    type               = "org"
    name               = "lab"
    ip_allocation_mode = "MANUAL"
    ip                 = "10.77.0.99"
    mac                = "00:50:56:01:AA:01"
    is_primary         = true
  }
  network {
    type               = "none"
    ip_allocation_mode = "NONE"
    connected          = false
  }
  customization {
    enabled                    = true
    allow_local_admin_password = true
    admin_password             = "s3cret<"
    initscript                 = "echo a\\r\\necho b"
  }
  boot_options {
    boot_delay      = 50
    efi_secure_boot = true
  }
  override_template_disk {
    bus_type    = "paravirtual"
    bus_number  = 0
    unit_number = 0
    size_in_mb  = 20480
  }
  set_extra_config {
    key   = "disk.EnableUUID"
    value = "TRUE"
  }
  metadata_entry {
    key   = "role/of it"
    value = "db"
  }
  metadata_entry {
    key         = "tier"
    value       = "2"
    type        = "MetadataNumberValue"
    user_access = "READWRITE"
    is_system   = false
  }
"""


@pytest.mark.parametrize("kind", KINDS)
def test_every_argument_reaches_the_cloud_and_can_be_changed(estate, kind):
    estate.sim.cloud.dhcp_seconds = 0.2
    estate.converge(vm(EVERYTHING, kind) + f'output "ip" {{ value = {kind}.db.network[0].ip }}')
    made = estate.sim.vm("db")
    spec = made.spec
    assert made.description == 'база <данных> & "more"'
    assert (spec.cpus, spec.cores_per_socket, spec.memory_mb, spec.firmware) == (4, 2, 2048, "efi")
    assert (spec.memory_allocation.shares_level, spec.cpu_allocation.reservation) == ("HIGH", 100)
    assert spec.cpu_hot_add and spec.memory_hot_add and spec.nested_hypervisor
    assert (spec.profile.name, spec.disks[0].size_mb, spec.primary_nic) == ("VC7-SSD", 20480, 1)
    assert {p.key: p.value for p in spec.properties} == {"user-data": "a\nb", "hostname": "db"}
    assert spec.customization["CustomizationScript"] == "echo a\r\necho b"
    assert (spec.extra_config["disk.EnableUUID"], spec.boot_options["BootDelay"]) == ("TRUE", "50")
    assert made.metadata["GENERAL", "tier"].type == "MetadataNumberValue"
    assert estate.output("ip").startswith("10.77.0.")

    estate.edit("= 2048\n", "= 4096\n").edit('"4"', "6").edit("role/of it", "role").edit(
        "VC7-SSD", "Standard"
    )
    estate.edit("база", "base").edit("10.77.0.99", "10.77.0.98").edit('"TRUE"', '""').edit("echo b", "true")
    assert estate.converge() == {f"{kind}.db": "update"}
    assert (made.spec.memory_mb, made.spec.cpus, made.boots) == (4096, 6, 1)
    assert {key for _, key in made.metadata if "origin" not in key} == {"role", "tier"}
    assert "disk.EnableUUID" not in made.spec.extra_config
    assert made.spec.disks[0].serial == spec.disks[0].serial

    estate.destroy()
    assert not estate.sim.vapps


def test_a_cold_change_restarts_the_vm_unless_that_is_forbidden(estate):
    estate.converge(vm("cpus = 1\nprevent_update_power_off = true"))
    with pytest.raises(GroundworkError, match='Changing cpus stops VM "db"'):
        estate.edit("cpus = 1", "cpus = 2").plan()
    estate.converge(vm("cpus = 2"))
    made = estate.sim.vm("db")
    assert (made.spec.cpus, made.running, made.boots) == (2, True, 2)

    estate.sim.faults.fail_task("db", operation="vappUpdateVm")
    with pytest.raises(GroundworkError):
        estate.write(vm("cpus = 4")).apply()
    assert made.running

    estate.converge(vm("power_on = false"))
    assert not made.deployed
    estate.converge(vm())
    assert made.running


def test_drift_is_put_right_and_a_deleted_vm_is_made_again(estate):
    estate.converge(vm("memory = 2048\nmetadata = { a = 1 }\n" + POOL))
    estate.sim.edit_vm("db", memory_mb=512)
    estate.sim.vm("db").metadata.clear()
    assert estate.converge() == {"vcd_vm.db": "update"}
    assert estate.sim.vm("db").spec.memory_mb == 2048
    estate.converge(vm("metadata_entry {}"))
    assert ("GENERAL", "a") not in estate.sim.vm("db").metadata
    assert not estate.sim.vm("db").spec.nics
    estate.sim.delete_vm("db")
    assert estate.converge() == {"vcd_vm.db": "create"}


def test_spelling_out_the_default_place_changes_nothing(estate):
    estate.converge(vm())
    assert estate.write(vm('org = "LAB-org"\nvdc = "lab-vdc"')).pending() == {}


@pytest.mark.parametrize(("kind", "name"), [("vcd_vm", "db"), ("vcd_vapp_vm", "db"), ("vcd_vapp_vm", "app")])
def test_a_forbidden_object_is_not_taken_as_deleted(estate, kind, name):
    estate.converge(vm(kind=kind))
    estate.sim.faults.forbid(name)
    with pytest.raises(GroundworkError, match="still listed"):
        estate.plan()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('copy_from_vm_id = "x"', "cannot set or change"),
        ('boot_image_id = "x"', "cannot set or change"),
        ('disk {\nname = "a"\nbus_number = 1\nunit_number = 0\n}', "cannot set or change"),
        ('security_tags = ["a"]', "not supported"),
        ('vapp_name = "app"', "Use vcd_vapp_vm"),
        ("memory = 1023", "multiple of 4"),
        ('vapp_template_id = "x"', "not both"),
        ('description = "\\u0007"', "control character"),
        (POOL.replace("POOL", "MANUAL"), 'needs an "ip"'),
    ],
)
def test_what_cannot_be_done_is_refused_at_plan(estate, arguments, message):
    with pytest.raises(GroundworkError, match=message):
        estate.write(vm(arguments)).plan()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"debian"', '"debain"', 'Did you mean "debian"'),
        ("VC7-SSD", "VC8", "no storage profile"),
        ("20480", "1024", "cannot reduce"),
        ("unit_number = 0", "unit_number = 3", "template has no disk"),
    ],
)
def test_a_mistake_that_only_the_cloud_shows_is_named_and_orphans_nothing(estate, old, new, message):
    with pytest.raises(GroundworkError, match=message):
        estate.write(vm(EVERYTHING)).edit(old, new).apply()
    assert len(estate.sim.vms) == len(estate.addresses) == ("disk" in message or "reduce" in message)


@pytest.mark.parametrize("kind", KINDS)
def test_a_vm_stays_in_state_when_a_later_step_fails(estate, kind):
    estate.sim.faults.status(400, method="POST", path="powerOn")
    with pytest.raises(GroundworkError):
        estate.write(vm(kind=kind)).apply()
    assert f"{kind}.db" in estate.addresses
    estate.destroy()
    assert not estate.sim.vapps


@pytest.mark.parametrize(
    ("kind", "path"),
    [("vcd_vm", "instantiateVm"), ("vcd_vapp_vm", "/composeVApp"), ("vcd_vapp_vm", "networkConfig")],
)
def test_a_lost_answer_makes_no_second_object(estate, kind, path):
    lost = estate.sim.faults.drop(path=path, after=True)
    estate.converge(vm(kind=kind))
    assert (lost.hits, len(estate.writes(path)), len(estate.sim.vms), len(estate.sim.vapps)) == (1, 1, 1, 1)


@pytest.mark.parametrize(("kind", "path"), [("vcd_vm", "instantiateVm"), ("vcd_vapp_vm", "recomposeVApp")])
def test_an_interrupted_creation_is_found_and_finished(estate, kind, path):
    estate.converge(VAPP)
    with estate.cut_off_after("POST", path), pytest.raises(GroundworkError):
        estate.write(vm(EVERYTHING, kind) + (VAPP if kind == "vcd_vm" else "")).apply()
    assert estate.converge() == {f"{kind}.db": "update"}
    made = estate.sim.vm("db")
    assert made.running and made.description.startswith("база") and made.spec.disks[0].size_mb == 20480


def test_a_strangers_objects_are_never_adopted(estate):
    estate.converge(vm(kind="vcd_vapp_vm"))
    stranger = estate.sim.vm("db")
    for state in estate.path.glob("*.tfstate*"):
        state.unlink()
    network = VAPP[VAPP.index('resource "vcd_vapp_org') :].replace("vcd_vapp.app.name", '"app"')
    in_vapp = vm('vapp_name = "app"').replace("vcd_vm", "vcd_vapp_vm")
    for text in (VAPP, network, in_vapp):
        for _ in range(2):
            with pytest.raises(GroundworkError, match="already"):
                estate.write(text).apply()
        assert estate.addresses == []

    estate.sim.faults.status(400, method="POST", path="instantiateVm")
    with pytest.raises(GroundworkError):
        estate.write(vm()).apply()
    assert estate.converge() == {"vcd_vm.db": "create"}
    estate.destroy()
    assert estate.sim.vms == [stranger]


def test_a_vapp_is_not_deleted_with_a_vm_in_it(estate):
    estate.converge(vm(kind="vcd_vapp_vm"))
    forget = "removed {{\n from = {}\n lifecycle {{ destroy = false }}\n}}\n".format
    kept = 'resource "vcd_vapp" "app" { name = "app" }\n'
    estate.converge(kept + forget("vcd_vapp_vm.db") + forget("vcd_vapp_org_network.lab"))
    with pytest.raises(GroundworkError, match="would delete db"):
        estate.destroy()
    assert estate.sim.vm("db").running


def test_a_vapp_and_its_network_are_updated_in_place(estate):
    estate.converge(vm(kind="vcd_vapp_vm"))
    (vapp,) = estate.sim.vapps
    assert vapp.description == ""
    more = """description = "x"
      guest_properties = { a = "b" }
      metadata = { c = "d" }
      lease {
        runtime_lease_in_sec = 3600
        storage_lease_in_sec = 0
      }"""
    estate.edit('name = "app"', f'name = "app"\n{more}').edit(
        '_network_name = "lab"', '_network_name = "lab"\nretain_ip_mac_enabled = true'
    )
    assert set(estate.converge().values()) == {"update"}
    assert (vapp.description, vapp.runtime_lease, vapp.properties[0].value) == ("x", 3600, "b")
    assert vapp.networks["lab"].retain_addresses and estate.sim.vm("db").running
    estate.edit('description = "x"', "").edit('guest_properties = { a = "b" }', "").converge()
    assert (vapp.description, vapp.properties) == ("", ())


def test_everything_can_be_imported(estate):
    text = vm(POOL, "vcd_vapp_vm") + disk(1, kind="vcd_vapp_vm") + vm().replace('"db"', '"alone"')
    estate.converge(text)
    for state in estate.path.glob("*.tfstate*"):
        state.unlink()
    ids = {
        "vcd_vapp.app": "app",
        "vcd_vapp_org_network.lab": "app.lab",
        "vcd_vapp_vm.db": "app.db",
        "vcd_vm.alone": "alone",
        "vcd_vm_internal_disk.d1": "app.db.2001",
    }
    blocks = [f'import {{\n to = {to}\n id = "lab-org.lab-vdc.{name}"\n}}\n' for to, name in ids.items()]
    estate.sim.requests.clear()
    estate.converge(text + "".join(blocks))
    assert estate.addresses == sorted(ids)
    assert not estate.writes()


def test_the_data_sources_lead_to_a_template(estate):
    policy = estate.sim.cloud.default_policy.urn
    estate.converge(f"""
      data "vcd_catalog" "lab" {{ name = "lab" }}
      data "vcd_catalog_vapp_template" "os" {{
        catalog_id = data.vcd_catalog.lab.id
        filter {{
          name_regex = "^debian$"
          latest     = true
        }}
      }}
      resource "vcd_vm" "db" {{
        name             = "db"
        vapp_template_id = data.vcd_catalog_vapp_template.os.id
        sizing_policy_id = "{policy}"
      }}
      output "templates" {{ value = data.vcd_catalog.lab.vapp_template_list }}
    """)
    assert "debian" in estate.output("templates")
    assert estate.sim.vm("db").running
    with pytest.raises(GroundworkError, match='no catalog "la\\*"'):
        estate.edit('name = "lab"', 'name = "la*"').plan()


def test_a_network_leaves_a_running_vapp_only_by_a_permitted_restart(estate):
    machine = vm("vapp_name = vcd_vapp.app.name").replace("vcd_vm", "vcd_vapp_vm")
    without = 'resource "vcd_vapp" "app" { name = "app" }' + machine
    estate.converge(VAPP + machine)
    made = estate.sim.vm("db")
    estate.converge(VAPP.replace('= "lab"', '= "lab"\nreboot_vapp_on_removal = true') + machine)
    assert made.boots == 1
    estate.converge(without)
    assert (made.vapp.networks, made.running, made.boots) == ({}, True, 2)


def test_forced_customization_restarts_on_every_apply(estate):
    estate.converge(vm())
    estate.write(vm("customization {\n enabled = true\n force = true\n}"))
    for boots in (2, 3):
        estate.apply()
        assert estate.sim.vm("db").boots == boots


def test_writes_in_one_vapp_never_collide(estate):
    estate.sim.task_seconds = (0.0, 0.05)
    machines = vm(f"count = 4\n{POOL}", "vcd_vapp_vm").replace('= "db"', '= "db${count.index}"')
    disks = disk(1, "count = 4", kind="vcd_vapp_vm").replace(".db.", ".db[count.index].")
    estate.converge(machines + disks)
    assert [len(made.spec.disks) for made in estate.sim.vms] == [2] * 4
    estate.destroy()
    assert {request.status for request in estate.writes()} <= {201, 202}


def test_removing_a_metadata_key_of_dots_does_not_delete_the_vm(estate):
    estate.converge(vm('power_on = false\nmetadata = { ".." = "x", a = "b" }'))
    with pytest.raises(GroundworkError, match="cannot be named in a URL"):
        estate.edit('".." = "x",', "").apply()
    assert estate.sim.vm("db")


def test_processors_that_do_not_fill_their_sockets_are_refused_before_the_vm_stops(estate):
    estate.converge(vm("cpus = 4\ncpu_cores = 4"))
    with pytest.raises(GroundworkError, match='multiple of "cpu_cores", which is 4'):
        estate.write(vm("cpus = 6")).plan()


def test_an_address_beside_dhcp_is_reported_and_is_no_lasting_change(estate):
    estate.converge(vm(POOL.replace('"POOL"', '"DHCP"\nip = "10.77.0.99"')))
    assert "Unused argument" in [warning.summary for warning in estate.plan().warnings]


def test_requests_are_logged_without_credentials(estate, tmp_path):
    path = tmp_path / "log"
    with logged_run("apply", {"TF_LOG_PROVIDER": "DEBUG", "TF_LOG_PATH": str(path)}, Secrets()):
        estate.write(vm('customization {\nadmin_password = "hunter22"\n}')).apply()
    log = path.read_text()
    assert "POST /cloudapi/1.0.0/sessions: 200" in log and "/guestCustomizationSection: 202" in log
    assert not any(secret in log for secret in (estate.sim.password, "hunter22", "Bearer", "Basic"))


@pytest.mark.parametrize("kind", ["vcd_vm", "vcd_vapp_vm"])
def test_data_sources_find_a_vapp_and_a_vm_by_name(estate, kind):
    lookups = f"""
    data "vcd_vapp" "it" {{ name = {kind}.db.vapp_name }}
    data "{kind}" "it" {{
      name      = {kind}.db.name
      vapp_name = {"data.vcd_vapp.it.name" if kind == "vcd_vapp_vm" else "null"}
    }}
    locals {{ it = data.{kind}.it }}
    output "seen" {{
      value = [data.vcd_vapp.it.vm_names[0], local.it.id,
               local.it.network[0].ip, local.it.internal_disk[0].size_in_mb]
    }}
    """
    estate.converge(vm(POOL, kind) + lookups)
    assert estate.output("seen") == ["db", estate.sim.vm("db").urn, "10.77.0.10", 16384]
    with pytest.raises(GroundworkError, match="sensitive"):
        estate.edit("local.it.id", "local.it.customization[0].admin_password").plan()
    with pytest.raises(GroundworkError, match='has no VM "nobody"'):
        estate.write(vm(POOL, kind) + lookups.replace(f"{kind}.db.name", '"nobody"')).plan()
