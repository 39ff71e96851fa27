"""Ways in which more could be lost than was asked for or consented to."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.patterns import AddressPattern
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.consent import require_consent
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.plan_file import load_plan, save_plan
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.native import NativeResource
from support.projects import actions
from support.toy_cloud import box
from support.vcd_estate import disk, estate_in, vm


def consent(plan, *patterns):
    require_consent(plan, [AddressPattern(text) for text in patterns])


def forgotten(address):
    return f"removed {{\n from = {address}\n lifecycle {{ destroy = false }}\n}}\n"


def test_disks_that_a_target_leaves_out_need_consent_when_their_machine_is_replaced(tmp_path):
    with estate_in(tmp_path) as estate:
        estate.write(vm() + disk(1)).apply()
        save_plan(estate.plan(targets=["vcd_vm.db"], replace=["vcd_vm.db"]), tmp_path / "saved")
    plan = load_plan(tmp_path / "saved", tmp_path)
    assert actions(plan) == {"vcd_vm.db": "delete-then-create"}
    assert "More will be lost than the plan shows" in [warning.summary for warning in plan.warnings]
    with pytest.raises(GroundworkError, match=r"lose vcd_vm_internal_disk\.d1 with vcd_vm\.db"):
        consent(plan, "vcd_vm.db")
    consent(plan, "vcd_vm.db", "vcd_vm_internal_disk.d1")


def test_what_is_forgotten_needs_consent_when_what_it_is_in_is_deleted(tmp_path):
    with estate_in(tmp_path) as estate:
        estate.write(vm(kind="vcd_vapp_vm") + disk(1, kind="vcd_vapp_vm")).apply()
        plan = estate.write(forgotten("vcd_vapp_vm.db") + forgotten("vcd_vm_internal_disk.d1")).plan()
    with pytest.raises(GroundworkError, match=r"lose vcd_vapp_vm\.db with vcd_vapp\.app\n.*lose .*d1 with"):
        consent(plan, "vcd_vapp.app")


def test_a_name_is_given_up_before_another_block_takes_it(tmp_path):
    text = vm(kind="vcd_vapp_vm")
    with estate_in(tmp_path) as estate:
        estate.converge(text)
        done = estate.converge(text.replace('"vcd_vapp" "app"', '"vcd_vapp" "new"').replace(".app.", ".new."))
    assert (done["vcd_vapp.app"], done["vcd_vapp.new"]) == ("delete", "create")


def test_an_update_that_turns_out_to_wipe_is_not_made(folder, toy, monkeypatch):
    folder.write(box("a") + box("b", None, 'note = "old"')).apply()
    plan = NativeResource.plan

    def wiping(self, prior, config):
        return plan(self, prior, config)._replace(wipes=config.items["note"] == "box-3")

    monkeypatch.setattr(NativeResource, "plan", wiping)
    folder.write(box("a", None, "size = 1") + box("b", None, "note = toy_box.a.id"))
    with pytest.raises(GroundworkError, match="erase what the object holds"):
        folder.apply()
    assert "update b" not in toy.log


def test_a_targeted_destroy_reaches_another_module_instance_only_through_what_they_share(folder, toy):
    folder.write(
        'variable "late" {}\n'
        + box("vm")
        + box("disk", None, "note = toy_box.vm.id")
        + box("late", None, 'note = "${var.late} ${toy_box.vm.id}"')
        + 'output "vm" { value = toy_box.vm.id }',
        "m/main.tf",
    )
    call = 'module "m" {\n source = "./m"\n count = 2\n late = toy_box.shared.id\n}\n'
    folder.write(call + box("shared", None, "note = module.m[0].vm")).apply()
    assert set(actions(folder.plan(destroy=True, targets=["module.m[0]"]))) == {
        "module.m[0].toy_box.vm",
        "module.m[0].toy_box.disk",
        "module.m[0].toy_box.late",
        "toy_box.shared",
        "module.m[1].toy_box.late",
    }


def test_nothing_is_created_from_an_instance_that_the_targets_leave_out(folder, toy):
    folder.write(box("a", None, "count = 2") + box("b", None, "note = toy_box.a[1].id"))
    with pytest.raises(GroundworkError, match="still unknown"):
        folder.apply(targets=["toy_box.a[0]", "toy_box.b"])
    assert folder.addresses == ["toy_box.a[0]"]


def test_a_moved_module_keeps_objects_that_terraform_would_replace(folder, toy):
    folder.write(box("r"), "m/main.tf").write('module "a" { source = "./m" }').apply()
    folder.write(box("r", None, "count = 1"), "m/main.tf")
    folder.write('module "b" { source = "./m" }\nmoved {\n from = module.a\n to = module.b\n}')
    assert actions(folder.apply()) == {}
    assert folder.addresses == ["module.b.toy_box.r[0]"]


HOSTED = 'provider "toy" {\n alias = "hosted"\n region = toy_box.host.note\n}\n'


def test_a_deletion_uses_its_provider_as_it_was_while_the_source_of_its_settings_changes(folder, toy):
    folder.write(HOSTED + box("host", None, 'note = "old"') + box("guest", None, "provider = toy.hosted"))
    folder.apply()
    toy.log.clear()
    toy.hooks["delete", "guest"] = lambda _: toy.log.append(
        [s for s in toy.settings if s in ("old", "new")][-1]
    )
    folder.write(HOSTED + box("host", None, 'note = "new"')).apply()
    assert toy.log == ["old", "delete guest", "update host"]


def test_a_deletion_whose_provider_cannot_be_configured_yet_is_refused_before_any_change(folder, toy):
    guest = box("guest", None, "provider = toy.hosted", "size = 1")
    folder.write(HOSTED.replace("toy_box.host.note", "null") + guest).apply()
    folder.write(HOSTED.replace(".note", ".id") + box("host") + guest.replace("1", "2"))
    with pytest.raises(GroundworkError, match="Provider settings are not known yet"):
        folder.apply()
    assert toy.log == ["create guest"]
