"""Plans against a state alone, with no cloud."""

import hashlib
import json

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.patterns import AddressPattern
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.consent import require_consent
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.plan_file import load_plan, save_plan
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.plan_text import render_plan
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.secrets import Secrets
from support.openstack import planned
from support.openstack_states import resource
from support.projects import Folder
from support.states import write_state

SERVER = """resource "openstack_compute_instance_v2" "it" {
  name        = "it"
  image_name  = "debian-12"
  flavor_name = "m1.small"
  user_data   = "hello"
  network { name = "private" }
}
"""
STORED = {
    "id": "s",
    "name": "it",
    "image_id": "i",
    "image_name": "debian-12",
    "flavor_id": "2",
    "flavor_name": "m1.small",
    "user_data": hashlib.sha1(b"hello").hexdigest(),
    "power_state": "active",
    "availability_zone": "nova",
    "network": [{"name": "private", "uuid": "n", "port": "", "fixed_ip_v4": "10.0.0.9", "mac": "m"}],
}
NO_IMAGE = "Attempt to boot from volume - no image supplied"
OFFICIAL = "terraform-provider-openstack/openstack"


def plan_of(path, text, stored=STORED, address="compute_instance_v2.it"):
    write_state(path / "terraform.tfstate", resource(address, **stored))
    return Folder(path).write(text).plan(refresh=False)


def requiring(version, source=OFFICIAL):
    requirement = f'openstack = {{ source = "{source}", version = "{version}" }}'
    return f"terraform {{\nrequired_providers {{\n{requirement}\n}}\n}}\n"


@pytest.mark.parametrize(
    ("old", "new", "action", "wipes"),
    [
        ("hello", "hello", "no-op", False),
        ('name        = "it"', 'name = "it"\npower_state = "ACTIVE"', "no-op", False),
        ("m1.small", "m1.large", "update", False),
        ('flavor_name = "m1.small"', 'flavor_id = "2"', "no-op", False),
        ('image_name  = "debian-12"', 'image_id = "i"', "no-op", False),
        ('image_name  = "debian-12"', 'image_id = "j"', "update", True),
        ("debian-12", "rocky-9", "update", True),
        ("  network", 'personality {\nfile = "/a"\ncontent = "b"\n}\nnetwork', "update", True),
        ('"private" }', '"private" }\nnetwork { name = "second" }', "delete-then-create", False),
        ("hello", "goodbye", "delete-then-create", False),
    ],
)
def test_what_a_change_does_to_a_server(tmp_path, old, new, action, wipes):
    (change,) = plan_of(tmp_path, SERVER.replace(old, new)).changes
    assert (change.action, change.wipes) == (action, wipes)


def test_a_rebuild_is_announced_and_needs_consent_even_from_a_saved_plan(tmp_path):
    save_plan(plan_of(tmp_path, SERVER.replace("debian-12", "rocky-9")), tmp_path / "saved")
    plan = load_plan(tmp_path / "saved", tmp_path)
    assert "# (this update erases the data that it holds)" in render_plan(plan, Secrets())
    with pytest.raises(GroundworkError, match=r"wipe openstack_compute_instance_v2\.it"):
        require_consent(plan, [])
    require_consent(plan, [AddressPattern("openstack_compute_instance_v2.it")])


def test_an_image_means_nothing_to_a_server_on_a_volume(tmp_path):
    device = {"source_type": "volume", "destination_type": "volume", "uuid": "v"}
    block = "".join(f"{name} = {json.dumps(value)}\n" for name, value in device.items())
    text = SERVER.replace("debian-12", "rocky-9").replace("  network", f"block_device {{\n{block}}}\nnetwork")
    (change,) = plan_of(tmp_path, text, STORED | {"image_id": NO_IMAGE, "block_device": [device]}).changes
    assert (change.action, change.wipes) == ("update", False)


@pytest.mark.parametrize(("zone", "action"), [("nova", "update"), ("", "delete-then-create")])
def test_a_server_in_error_is_replaced_only_if_it_never_booted(tmp_path, zone, action):
    plan = plan_of(tmp_path, SERVER, STORED | {"power_state": "error", "availability_zone": zone})
    assert planned(plan) == {"compute_instance_v2.it": action}


def test_a_volume_grows_in_place_and_never_shrinks(tmp_path):
    def resized(size):
        text = f'resource "openstack_blockstorage_volume_v3" "it" {{ size = {size} }}'
        return plan_of(tmp_path, text, {"id": "v", "size": 10}, "blockstorage_volume_v3.it")

    assert list(planned(resized(11)).values()) == ["update"]
    with pytest.raises(GroundworkError, match="A volume cannot shrink"):
        resized(9)


def test_only_servers_and_volumes_hold_data(tmp_path):
    kinds = ("compute_instance_v2", "blockstorage_volume_v2", "blockstorage_volume_v3")
    others = (
        "compute_volume_attach_v2",
        "networking_network_v2",
        "networking_floatingip_v2",
        "compute_keypair_v2",
    )
    write_state(tmp_path / "terraform.tfstate", *(resource(f"{kind}.it", id="x") for kind in kinds + others))
    changes = Folder(tmp_path).write("").plan(refresh=False).changes
    assert {change.slot.address.type for change in changes if change.holds_data} == {
        f"openstack_{kind}" for kind in kinds
    }


def test_volumes_attach_by_device_and_then_by_address_and_servers_do_not_wait_for_each_other(tmp_path):
    def attachment(name, server, device="null"):
        return f"""resource "openstack_compute_volume_attach_v2" "{name}" {{
          instance_id = openstack_compute_instance_v2.it[{server}].id
          volume_id   = "{name}"
          device      = {device}
        }}
        """

    text = (
        SERVER.replace("{\n", "{\ncount = 2\n", 1)
        + attachment("b", 0)
        + attachment("a", 0)
        + attachment("c", 1)
    )
    text += attachment("y", 0, '"/dev/vdaa"') + attachment("z", 0, '"/dev/vdb"')
    orders = Folder(tmp_path).write(text).plan().orders
    assert {order.first.slot.address.name + order.then.slot.address.name for order in orders} == {
        "zy",
        "ya",
        "ab",
    }


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('flavor_name = "m1.small"', "", 'Give "flavor_id" or "flavor_name"'),
        ('name = "private"', "access_network = true", 'Give "uuid", "name" or "port"'),
        ("  network", 'network_mode = "none"\nnetwork', '"network_mode" cannot be given with "network"'),
        (
            "  network",
            'floating_ip = "192.0.2.1"\nnetwork',
            "Use openstack_networking_floatingip_associate_v2",
        ),
        ("  network", 'block_device { source_type = "image" }\nnetwork', 'needs "uuid"'),
        ("  network", 'timeouts { create = "soon" }\nnetwork', "must be a duration"),
        ("  network", 'power_state = "off"\nnetwork', "must be one of"),
        pytest.param("hello", "x" * 70000, "over nova's 65535 bytes", id="user_data"),
    ],
)
def test_mistakes_are_refused_before_any_request(tmp_path, old, new, complaint):
    with pytest.raises(GroundworkError, match=complaint):
        Folder(tmp_path).write(SERVER.replace(old, new)).plan()


@pytest.mark.parametrize(
    ("constraint", "release"),
    [("~> 1.51.1", "1.51.1"), ("~> 1.17", "1.54.1"), ("2.1.0", "2.1.0"), (">= 1", "3.4.0")],
)
def test_the_newest_release_that_fits_is_stood_in_for(tmp_path, constraint, release):
    project = Folder(tmp_path).write(requiring(constraint)).project()
    assert project.check_providers() == {f"registry.terraform.io/{OFFICIAL}": release}


def test_releases_that_do_not_exist_or_do_not_agree_are_refused(tmp_path):
    folder = Folder(tmp_path).write(requiring(">= 4"))
    with pytest.raises(GroundworkError, match=r"stands in for 1\.0\.0 to 3\.4\.0"):
        folder.plan()
    folder.write(requiring("~> 2.0") + 'module "m" { source = "./m" }').write(
        requiring("~> 3.0"), "m/main.tf"
    )
    with pytest.raises(GroundworkError, match="other modules accept"):
        folder.plan()


@pytest.mark.parametrize("source", [OFFICIAL, "hashicorp/openstack"])
@pytest.mark.parametrize("passing", ["", "providers = { openstack = openstack }"])
def test_a_module_without_requirements_uses_its_callers_block_and_source(cloud, folder, source, passing):
    root = f'provider "openstack" {{ user_name = "bo" }}\nmodule "m" {{\nsource = "./m"\n{passing}\n}}'
    folder.write(requiring(">= 1", source) + root).write(
        'resource "openstack_networking_network_v2" "it" {}', "m/main.tf"
    )
    folder.apply()
    assert cloud.logins[-1]["identity"]["password"]["user"]["name"] == "bo"
    assert [stored.provider for stored in folder.state.objects.values()] == [
        f'provider["registry.terraform.io/{source}"]'
    ]
