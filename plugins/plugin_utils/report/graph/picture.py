"""What a picture of the graph holds: boxes in nested modules, and arrows to what each waits for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ...config.addresses import Address, BlockAddress, ModuleAddress, module_text, unkeyed
from ...engine.plan import Action, Plan
from ...engine.program.program import Program
from ...engine.state_edits import in_order
from ...state.model import Slot
from ..plan_text import ACTIONS
from ..style import one_line

# Fill and outline. The signs in the labels say the same to those who cannot tell the colours apart.
COLOURS = {
    Action.NO_OP: ("#f5f5f5", "#757575"),
    Action.CREATE: ("#d3f0d4", "#2e7d32"),
    Action.UPDATE: ("#fff3bf", "#b08800"),
    Action.DELETE_THEN_CREATE: ("#ffdcb8", "#d9650a"),
    Action.CREATE_THEN_DELETE: ("#ffdcb8", "#d9650a"),
    Action.DELETE: ("#ffcfcf", "#c62828"),
    Action.READ: ("#d2f0f5", "#00838f"),
    Action.FORGET: ("#e8defa", "#6a45b0"),
}
ORDER_COLOUR = "#1a56db"


class Box(NamedTuple):
    name: str
    # Empty for a junction, which stands between many instances and the many that they wait for.
    label: str
    action: Action = Action.NO_OP


class Arrow(NamedTuple):
    tail: str
    # What the tail waits for.
    head: str
    # Set on an automatic ordering.
    why: str = ""


@dataclass
class Group:
    name: str = ""
    label: str = ""
    boxes: list[Box] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)

    def all_boxes(self) -> Iterator[Box]:
        yield from self.boxes
        for group in self.groups:
            yield from group.all_boxes()


class Picture:
    def __init__(self) -> None:
        self.root = Group()
        self.arrows: list[Arrow] = []
        self._groups: dict[ModuleAddress, Group] = {(): self.root}

    def group(self, module: ModuleAddress) -> Group:
        if module not in self._groups:
            group = self._groups[module] = Group(_name(module_text(module)), _name(module_text(module[-1:])))
            self.group(module[:-1]).groups.append(group)
        return self._groups[module]

    def add(self, slot: Slot, action: Action = Action.NO_OP) -> None:
        sign = f"{ACTIONS[action].sign} " if action in ACTIONS else ""
        local = slot._replace(address=slot.address._replace(module=()))
        self.group(slot.address.module).boxes.append(Box(_name(slot), sign + _name(local), action))

    def join(self, tails: list[Slot], heads: list[Slot], module: ModuleAddress) -> None:
        """Every tail waits for every head, in a number of arrows that grows linearly."""
        starts, ends = [_name(slot) for slot in tails], [_name(slot) for slot in heads]
        if len(starts) > 1 and len(ends) > 1:
            junction = f"junction {len(self.arrows)}"
            self.group(module).boxes.append(Box(junction, ""))
            self.arrows += [Arrow(junction, end) for end in ends]
            ends = [junction]
        self.arrows += [Arrow(start, end) for start in starts for end in ends]


def _name(thing: object) -> str:
    return one_line(str(thing))


def configuration_picture(program: Program) -> Picture:
    """One box for each resource block."""
    picture = Picture()
    slots = {block: Slot(Address(unkeyed(block.module), *block[1:])) for block in sorted(program.resources)}
    for slot in slots.values():
        picture.add(slot)
    needs = {block: node.dependencies for block, node in program.resources.items()}
    for tail, head in _direct(needs):
        picture.join([slots[tail]], [slots[head]], ())
    return picture


def plan_picture(plan: Plan, program: Program) -> Picture:
    """One box for each instance, coloured by its action."""
    picture = Picture()
    actions = dict.fromkeys(plan.state.objects, Action.NO_OP) | {c.slot: c.action for c in plan.changes}
    instances: dict[BlockAddress, list[Slot]] = defaultdict(list)
    for slot in in_order(actions):
        picture.add(slot, actions[slot])
        instances[slot.address.block].append(slot)
    needs = {slot.address.block: stored.dependencies for slot, stored in plan.state.objects.items()}
    needs |= {block: node.dependencies for block, node in program.resources.items() if block in instances}
    orders = _Orders(plan)
    picture.arrows += orders.arrows()
    for tail, head in _direct(needs):
        # Only the instances in one instance of the module that both blocks lie in can be related.
        depth = sum(takewhile(bool, map(str.__eq__, tail.module, head.module)))
        tails: dict[ModuleAddress, list[Slot]] = defaultdict(list)
        heads: dict[ModuleAddress, list[Slot]] = defaultdict(list)
        for slot in instances[tail]:
            if slot not in orders.not_first and (slot, head) not in orders.exact:
                tails[slot.address.module[:depth]].append(slot)
        for slot in instances[head]:
            if slot not in orders.not_last:
                heads[slot.address.module[:depth]].append(slot)
        for module, slots in tails.items():
            picture.join(slots, heads[module], module)
    return picture


class _Orders:
    """A plan's automatic orderings, and the arrows that they make needless."""

    def __init__(self, plan: Plan) -> None:
        # Deletion runs against the arrows, so that a replacement's two halves draw the same ones.
        self._links = {
            (first.slot, then.slot): why and f"deleting: {why}"
            for first, then, why in plan.orders
            if first.deletes and then.deletes
        } | {
            (then.slot, first.slot): why
            for first, then, why in plan.orders
            if not (first.deletes or then.deletes)
        }
        # Each instance with the blocks of which the very instance that it needs is known.
        self.exact = {(tail, head.address.block) for tail, head in self._links}
        # A chain within one block is joined to other blocks at its ends.
        siblings = [(tail, head) for tail, head in self._links if tail.address[:4] == head.address[:4]]
        self.not_first = {tail for tail, _ in siblings}
        self.not_last = {head for _, head in siblings}

    def arrows(self) -> list[Arrow]:
        chained = {tail for (tail, _), why in self._links.items() if why}
        return [
            Arrow(_name(tail), _name(head), _name(why))
            for (tail, head), why in self._links.items()
            if why or tail not in chained
        ]


def _direct(needs: Mapping[BlockAddress, Collection[str]]) -> list[tuple[BlockAddress, BlockAddress]]:
    """The dependencies that no others imply, given all that each block needs, directly or not."""
    blocks = {str(block): block for block in needs}
    found = []
    for block in sorted(needs):
        names = (blocks.keys() & needs[block]) - {str(block)}
        implied: set[str] = set()
        for name in sorted(names, key=lambda name: -len(needs[blocks[name]])):
            if name not in implied:
                implied.update(needs[blocks[name]])
        found += [(block, blocks[name]) for name in sorted(names - implied)]
    return found
