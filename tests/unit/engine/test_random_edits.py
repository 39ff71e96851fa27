"""Random graphs, edited at random, with failures and targets on the way. Nothing may be lost or get stuck."""

import random
from dataclasses import dataclass, field

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError, error
from support.projects import actions
from support.toy_cloud import box

NAMES = "abcdef"
REFUSALS = {"The cloud refused", "Provider settings are not known yet"}
MODULE = """
variable "name" {}
variable "size" {}
variable "note" {}
resource "toy_box" "it" {
  name = var.name
  size = var.size
  note = var.note
}
output "id" { value = toy_box.it.id }
"""


@dataclass
class Block:
    name: str
    count: int
    size: int
    in_module: bool
    creates_first: bool
    # How it refers to each block before it.
    uses: dict = field(default_factory=dict)
    # The block that its provider is configured from.
    host: "Block | None" = None

    @property
    def address(self):
        return f"module.{self.name}" if self.in_module else f"toy_box.{self.name}"


def edited(chance, before):
    """Mostly the same blocks in the same order, but now and then a dependency turns round."""
    names = [block.name for block in before]
    names += [name for name in NAMES if name not in names]
    if chance.random() < 0.5:
        chance.shuffle(names)
    old, blocks = {block.name: block for block in before}, {}
    for name in names:
        if chance.random() < 0.2:
            continue
        was = old.get(name)
        block = Block(
            name, chance.choice([0, 1, 1, 2]), chance.randrange(2), name in "ef", chance.random() < 0.2
        )
        if was and chance.random() < 0.6:
            block.count, block.size, block.creates_first = was.count, was.size, was.creates_first
        for other in blocks:
            if chance.random() < (0.8 if was and other in was.uses else 0.25):
                block.uses[other] = chance.choice(["all", "one", "depends_on"])
        if name == "d" and "a" in blocks and blocks["a"].count:
            block.host = blocks["a"]
        blocks[name] = block
    return list(blocks.values())


def text_of(blocks):
    by_name = {block.name: block for block in blocks}
    parts, region = [], "null"
    for block in blocks:
        ids, waits = [], []
        for name, how in block.uses.items():
            other = by_name[name]
            if how == "depends_on":
                waits.append(other.address)
            elif how == "one" and other.count >= block.count:
                ids.append(f"[{other.address}[count.index].id]")
            else:
                ids.append(f"{other.address}[*].id")
        name = f'"{block.name}${{count.index}}"'
        lines = [f"count = {block.count}", f"size = {block.size}", f"depends_on = [{', '.join(waits)}]"]
        lines.append(f'note = join(" ", concat([], {", ".join(ids)}))')
        if block.in_module:
            parts.append(
                "\n".join([f'module "{block.name}" {{', 'source = "./m"', f"name = {name}", *lines, "}"])
            )
            continue
        if block.creates_first:
            lines.append("lifecycle { create_before_destroy = true }")
        if block.name == "d":
            lines.append("provider = toy.hosted")
            region = f"{block.host.address}[0].id" if block.host else "null"
        parts.append(box(block.name, name, *lines))
    return "\n".join([*parts, f'provider "toy" {{\nalias = "hosted"\nregion = {region}\n}}\n'])


def refuse(_):
    raise error("The cloud refused")


def refuse_once_made(record):
    record()
    refuse(None)


def watch(toy, monkeypatch):
    """Each step, with the box that it was about and the ids that existed at the time."""
    seen, step = [], toy.step

    def recording(verb, item, operation):
        step(verb, item, operation)
        seen.append((verb, item, set(toy.boxes)))

    monkeypatch.setattr(toy, "step", recording)
    return seen


def assert_nothing_is_lost(folder, toy):
    assert sorted(stored.attributes["id"] for stored in folder.state.objects.values()) == sorted(toy.boxes)


def assert_users_go_first(seen):
    deleted = [item for verb, item, _ in seen if verb == "delete"]
    for position, item in enumerate(deleted):
        assert not {gone["id"] for gone in deleted[:position]} & set(item["note"].split())


@pytest.mark.parametrize("seed", [*range(25), 47, 102])
def test_edits_converge_in_order(folder, toy, monkeypatch, seed):
    chance, blocks = random.Random(seed), []
    seen = watch(toy, monkeypatch)
    folder.write(MODULE, "m/main.tf")
    for _ in range(4):
        blocks = edited(chance, blocks)
        folder.write(text_of(blocks))
        options = {}
        if blocks and chance.random() < 0.3:
            options["targets"] = [chance.choice(blocks).address]
        if chance.random() < 0.5:
            verb = chance.choice(["create", "created", "update", "delete"])
            toy.hooks[verb, chance.choice(NAMES) + "0"] = refuse_once_made if verb == "created" else refuse
        try:
            folder.apply(**options)
        except GroundworkError as problem:
            assert {found.summary for found in problem.diagnostics if not found.warning} <= REFUSALS, problem
        else:
            assert options or not actions(folder.plan())
        toy.hooks.clear()
        assert_nothing_is_lost(folder, toy)
    converged = chance.random() < 0.5
    if converged:
        folder.apply(targets=["toy_box.a"])
        folder.apply()
    for verb, item, existing in seen:
        assert verb == "delete" or set(item["note"].split()) <= existing
    seen.clear()
    folder.destroy()
    if converged:
        assert_users_go_first(seen)
    assert not toy.boxes
    assert not folder.addresses
