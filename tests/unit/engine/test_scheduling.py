"""What waits for what. A hook that blocks until another has run shows concurrency without timing."""

import threading

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError, error
from support.projects import Folder, actions
from support.toy_cloud import box

VMS = box("vm", '"vm-${count.index}"', "count = 2")
KEYED = box("vm", '"vm-${each.key}"', 'for_each = toset(["0", "1"])')
DISK = '"disk-${count.index}"'


def hold(toy, held, until):
    released = threading.Event()
    toy.hooks["create", held] = lambda _: released.wait(20)
    toy.hooks["created", until] = lambda _: released.set()


def fail(_):
    raise error("The cloud refused")


@pytest.mark.parametrize(
    "text",
    [
        VMS + box("disk", DISK, "count = 2", "note = toy_box.vm[count.index].id"),
        VMS + box("disk", DISK, "count = 2", "note = element(toy_box.vm.*.id, count.index + 2)"),
        KEYED
        + box("disk", '"disk-${each.key}"', 'for_each = toset(["0", "1"])', "note = toy_box.vm[each.key].id"),
        VMS
        + 'module "disk" {\n count = 2\n source = "./disk"\n'
        + "n = count.index\n vm = toy_box.vm[count.index]\n}",
    ],
)
def test_an_instance_waits_only_for_the_instance_that_it_picks(folder, toy, text):
    folder.write(
        'variable "n" {}\nvariable "vm" {}\n' + box("d", '"disk-${var.n}"', "note = var.vm.id"),
        "disk/main.tf",
    )
    hold(toy, "vm-0", until="disk-1")
    folder.write(text).apply()
    assert toy.log == ["create vm-1", "create disk-1", "create vm-0", "create disk-0"]
    ids = {item["name"]: item["id"] for item in toy.boxes.values()}
    assert {item["name"]: item["note"] for item in toy.boxes.values() if item["note"]} == {
        "disk-0": ids["vm-0"],
        "disk-1": ids["vm-1"],
    }


@pytest.mark.parametrize(
    "line",
    [
        "depends_on = [toy_box.vm[1]]",
        'note = join(",", toy_box.vm[*].id)',
        'note = toy_box.vm[1].id\nprovisioner "local-exec" {\n command = "true"\n}',
    ],
)
def test_some_wait_for_the_whole_block(folder, toy, line):
    toy.hooks["create", "vm-0"] = fail
    with pytest.raises(GroundworkError, match="The cloud refused"):
        folder.write(VMS + box("disk", None, line)).apply()
    assert folder.addresses == ["toy_box.vm[1]"]


def test_order_carries_through_an_instance_that_does_not_change(folder, toy):
    text = box("a", None, 'note = "1"') + box("b", None, "note = toy_box.a.id")
    folder.write(text).apply()
    toy.hooks["update", "a"] = fail
    with pytest.raises(GroundworkError):
        folder.write(text.replace('"1"', '"2"') + box("c", None, "note = toy_box.b.id")).apply()
    assert "create c" not in toy.log


def test_waiting_for_the_cloud_takes_no_slot(folder, toy):
    together = threading.Barrier(30, timeout=20)

    def wait(operation):
        with operation.waiting():
            together.wait()

    toy.hooks["create", "many"] = wait
    folder.write(box("many", None, "count = 30")).apply()
    assert len(toy.boxes) == 30


def test_a_parallelism_that_was_asked_for_counts_waiting_too(tmp_path, toy):
    threads = set()

    def wait(operation):
        threads.add(threading.get_ident())
        operation.sleep(0.005)

    toy.hooks["create", "many"] = wait
    Folder(tmp_path, parallelism=2).write(box("many", None, "count = 12")).apply()
    assert len(threads) <= 2


CHAIN = """
variable "size" {}
resource "toy_box" "base" {
  name = "base-${var.size}"
  size = var.size
}
resource "toy_box" "user" {
  name = "user"
  note = toy_box.base.id
  # lifecycle
}
"""


def test_a_replacement_deletes_first_and_then_updates_its_users(folder, toy):
    folder.write(CHAIN).apply({"size": 1})
    folder.apply({"size": 2})
    assert toy.log[2:] == ["delete base-1", "create base-2", "update user"]


def test_create_before_destroy_is_inherited_and_deletes_last(folder, toy):
    folder.write(CHAIN.replace("# lifecycle", "lifecycle { create_before_destroy = true }")).apply(
        {"size": 1}
    )
    assert actions(folder.apply({"size": 2})) == {
        "toy_box.base": "create-then-delete",
        "toy_box.user": "update",
    }
    assert toy.log[2:] == ["create base-2", "update user", "delete base-1"]
    assert folder.addresses == ["toy_box.base", "toy_box.user"]


def test_a_failed_create_before_destroy_leaves_the_old_object_current(folder, toy):
    folder.write(CHAIN.replace("# lifecycle", "lifecycle { create_before_destroy = true }")).apply(
        {"size": 1}
    )
    toy.hooks["create", "base-2"] = fail
    with pytest.raises(GroundworkError):
        folder.apply({"size": 2})
    assert not actions(folder.plan({"size": 1}))


def test_objects_whose_blocks_are_gone_are_deleted_in_the_order_that_state_remembers(folder, toy):
    folder.write(
        box("a") + box("b", None, "note = toy_box.a.id") + box("c", None, "note = toy_box.b.id")
    ).apply()
    folder.write("# Nothing is left.\n").apply()
    assert toy.log[3:] == ["delete c", "delete b", "delete a"]


def test_a_provider_is_configured_from_a_resource_on_create_and_on_destroy(folder, toy):
    folder.write(
        'resource "terraform_data" "region" { input = "north" }\n'
        'provider "toy" { region = terraform_data.region.output }\n' + box("a")
    ).apply()
    assert toy.settings[-1] == "north"
    toy.settings.clear()
    folder.destroy()
    assert set(toy.settings) == {"north"}
    assert not toy.boxes and not folder.addresses


def test_a_cycle_names_its_members_and_their_lines(folder, toy):
    folder.write(
        box("a", None, "note = local.x")
        + box("b", None, "note = toy_box.a.id")
        + "locals { x = toy_box.b.id }"
    )
    with pytest.raises(GroundworkError, match=r"Cycle: local.x, toy_box.a, toy_box.b") as caught:
        folder.plan()
    assert "toy_box.b (main.tf:5)" in str(caught.value)


def test_a_long_chain_needs_no_recursion(folder):
    lines = "".join(f"  n{number} = local.n{number - 1} + 1\n" for number in range(1, 3000))
    folder.write(f'locals {{\n  n0 = 1\n{lines}}}\noutput "last" {{ value = local.n2999 }}').apply()
    assert folder.outputs == {"last": 3000}
