"""The text and the picture of real plans."""

import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.plan import Action
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.graph import dot, mermaid, svg
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.graph.layout import Layout
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.graph.picture import (
    COLOURS,
    configuration_picture,
    plan_picture,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.plan_text import (
    render_plan,
    summary_counts,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.secrets import Secrets
from support.disk_order import CATALOG, disk, vm
from support.projects import Folder

DISKS = disk("app", 2) + disk("swap", 1)
MODULES = r"""
resource "terraform_data" "base" { count = 3 }
module "m" {
  source   = "./m"
  for_each = toset(["a", "<b>&\"\\%%{x}`\u001b"])
  given    = terraform_data.base[*].id
}
resource "terraform_data" "last" { input = [module.m, terraform_data.base] }
"""
INNER = """
variable "given" {}
resource "terraform_data" "first" { input = var.given }
resource "terraform_data" "second" { input = terraform_data.first.id }
output "id" { value = terraform_data.second.id }
"""


def text_of(plan):
    return render_plan(plan, Secrets())


def picture_of(folder, **options):
    return plan_picture(folder.plan(**options), folder.project().program())


@pytest.fixture
def machine(tmp_path):
    with VcdSimulator(task_seconds=0.0) as cloud:
        yield Folder(tmp_path, cloud.environment).write(CATALOG + vm() + DISKS)


@pytest.fixture
def modules(tmp_path):
    return Folder(tmp_path).write(MODULES).write(INNER, "m/main.tf")


def test_orderings_and_replaced_disks_are_explained(machine):
    assert "# (created after vcd_vm_internal_disk.swap is created: SCSI 0:2 follows SCSI 0:1)" in text_of(
        machine.apply()
    )
    plan = machine.plan(replace=["vcd_vm.server"])
    assert summary_counts(plan) == (3, 0, 3, 0)
    assert "# vcd_vm.server will be replaced, as requested" in text_of(plan)
    assert "# (destroyed after vcd_vm_internal_disk.app is destroyed: " in text_of(plan)
    # The VM's list of disks has grown since it was stored, which explains nothing.
    assert "outside of Groundwork" not in text_of(plan)
    assert "# vcd_vm.server has changed" in text_of(machine.plan(refresh_only=True))


def test_drift_that_the_plan_undoes_is_shown(tmp_path):
    folder = Folder(tmp_path).write('resource "local_file" "a" {\n  filename = "a"\n  content = "x"\n}')
    folder.apply()
    assert text_of(folder.plan()).startswith("No changes.")
    (tmp_path / "a").unlink()
    assert "# local_file.a has been deleted" in text_of(folder.plan())


def test_a_secret_that_comes_back_unmarked_is_hidden(tmp_path):
    folder = Folder(tmp_path).write(
        'variable "p" { sensitive = true }\n'
        'resource "terraform_data" "a" { input = var.p }\n'
        'output "o" { value = terraform_data.a.output }'
    )
    folder.apply({"p": "old-secret"})
    text = text_of(folder.plan({"p": "new-secret"}))
    assert "~ output = (sensitive value) -> (known after apply)" in text
    assert "-secret" not in text


def test_a_forgotten_object_is_not_counted(tmp_path):
    folder = Folder(tmp_path).write('resource "terraform_data" "a" {}')
    folder.apply()
    plan = folder.write("removed {\n  from = terraform_data.a\n  lifecycle { destroy = false }\n}").plan()
    assert "# terraform_data.a will no longer be managed" in text_of(plan)
    assert "Plan: 0 to add, 0 to change, 0 to destroy." in text_of(plan)


def test_disks_are_drawn_as_a_chain(machine):
    assert {arrow for arrow in picture_of(machine).arrows if "disk" in arrow.tail} == {
        ("vcd_vm_internal_disk.swap", "vcd_vm.server", ""),
        ("vcd_vm_internal_disk.app", "vcd_vm_internal_disk.swap", "SCSI 0:2 follows SCSI 0:1"),
    }


def test_implied_dependencies_are_not_drawn(modules):
    assert {arrow[:2] for arrow in configuration_picture(modules.project().program()).arrows} == {
        ("module.m.terraform_data.first", "terraform_data.base"),
        ("module.m.terraform_data.second", "module.m.terraform_data.first"),
        ("terraform_data.last", "module.m.terraform_data.second"),
    }


def test_many_to_many_goes_through_a_junction(modules):
    # 2 + 3 at the junction, one inside each module, and two from the last.
    assert len(picture_of(modules).arrows) == 9


def test_nothing_overlaps_or_leaves_its_module(modules):
    for frame in Layout(picture_of(modules)).frames:
        assert all(m.x + m.width < frame.width and m.y + m.height < frame.height for m in frame.members)
        for a, b in combinations(frame.members, 2):
            assert (
                a.x + a.width <= b.x or b.x + b.width <= a.x or a.y + a.height <= b.y or b.y + b.height <= a.y
            )


def texts(image):
    return {element.text for element in ElementTree.fromstring(image).findall(".//{*}text")}


def test_svg_keeps_names_as_text(modules):
    picture = picture_of(modules)
    assert {group.label for group in picture.root.groups} | {"+ terraform_data.last"} <= texts(
        svg.render(picture)
    )
    assert COLOURS[Action.CREATE][0] in svg.render(picture)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_reads_the_same_names(modules):
    picture = picture_of(modules)
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=dot.render(picture).encode(), capture_output=True, check=True
    )
    assert {group.label for group in picture.root.groups} <= texts(drawn.stdout)


def test_mermaid_labels_hold_no_markup(modules):
    titles = [line for line in mermaid.render(picture_of(modules)).split("\n") if "subgraph" in line]
    assert titles[1] == '  subgraph m1["module.m[#34;a#34;]"]'
    assert not set(titles[0].split('"', 1)[1][:-2]) & set('<>&"`%{\\')
