"""What happened since the state was last written: a header line, then one JSON record a line."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from ..config.addresses import Address, parse_address
from ..lang import codec
from ..lang.diagnostics import error
from .format import MALFORMED, object_from_json, object_to_json
from .model import Intent, Json, Slot, State, StoredObject

VERSION = 1
# The field of the state that holds the journal where nothing can be kept beside it.
_CARRIED = "groundwork_journal"


def opening(state: State) -> list[Json]:
    """The first records of a written state's journal: the header, and what the state cannot hold."""
    header = {"journal": VERSION, "lineage": state.lineage, "serial": state.serial}
    return [header, *(intend_record(address, intent) for address, intent in state.intents.items())]


def packed(state: State) -> State:
    """The state with its intents in a field of its own, so that one document holds everything."""
    return replace(state, extra={**state.extra, _CARRIED: opening(state)}) if state.intents else state


def unpack(state: State, name: str) -> None:
    if (records := state.extra.pop(_CARRIED, None)) is not None:
        replay(state, encode(records if isinstance(records, list) else [records]), name)


def put_record(slot: Slot, stored: StoredObject) -> Json:
    return _record("put", slot) | {"provider": stored.provider, "object": object_to_json(stored)}


def remove_record(slot: Slot) -> Json:
    return _record("remove", slot)


def intend_record(address: Address, intent: Intent) -> Json:
    return put_record(Slot(address), intent.planned) | {
        "do": "intend",
        "token": intent.token,
        "claimed": intent.claimed,
    }


def abandon_record(address: Address) -> Json:
    return _record("abandon", Slot(address))


def _record(verb: str, slot: Slot) -> dict[str, Json]:
    record = {"do": verb, "address": str(slot.address)}
    if slot.deposed:
        record["deposed"] = slot.deposed
    return record


def encode(records: Iterable[Json]) -> bytes:
    return "".join([codec.dumps(record) + "\n" for record in records]).encode()


def replay(state: State, content: bytes, name: str) -> None:
    # A last line without its newline was being written when the run died, and nothing had relied on it.
    lines = content.split(b"\n")[:-1]
    if not lines:
        return
    try:
        head, *records = [codec.loads(line.decode()) for line in lines]
        if head["journal"] != VERSION:
            raise ValueError(f"its format version is {head['journal']}, and only {VERSION} can be read")
        if head["lineage"] != state.lineage or head["serial"] > state.serial:
            raise ValueError("it belongs to another state, or to a later version of this one")
        if head["serial"] == state.serial:
            _play(state, records)
        else:
            _rescue(state, records)
    except MALFORMED as problem:
        raise error(
            "The state's journal cannot be used",
            f"{name} records the work of an interrupted run, but {problem}. Nothing was changed. "
            "Put back the state that it belongs to, or deal with the objects that it names and move it away.",
        ) from None


def _play(state: State, records: list[Json]) -> None:
    for record in records:
        slot = Slot(parse_address(record["address"]), record.get("deposed", ""))
        match record["do"]:
            case "put":
                state.put(slot, object_from_json(record["object"], record["provider"]))
            case "remove":
                state.objects.pop(slot, None)
            case "intend":
                planned = object_from_json(record["object"], record["provider"])
                state.intents[slot.address] = Intent(record["token"], planned, record["claimed"])
            case "abandon":
                state.intents.pop(slot.address, None)
            case verb:
                raise ValueError(f"it has a record of the unknown kind {verb!r}")


def _rescue(state: State, records: list[Json]) -> None:
    """The state was written after these records, perhaps by Terraform, which knows nothing of them.

    Only what they created is kept, and the next refresh asks the cloud whether it still exists.
    """
    journaled = State()
    _play(journaled, records)
    state.intents.update(journaled.intents)
    created = {parse_address(record["address"]) for record in records if record["do"] == "intend"}
    held = {identity(slot.address, stored) for slot, stored in state.objects.items()}
    for slot, stored in journaled.objects.items():
        if slot.address in created and not slot.deposed and identity(slot.address, stored) not in held:
            state.objects[free_slot(state, slot.address, stored)] = stored


def identity(address: Address, stored: StoredObject) -> tuple[object, ...]:
    """Tells objects apart, even moved ones. Some ids, such as a disk's, are unique only in a parent."""
    names = sorted((key, str(value)) for key, value in stored.attributes.items() if key.endswith("_name"))
    return (address.type, str(stored.attributes.get("id")), *names)


def free_slot(state: State, address: Address, stored: StoredObject) -> Slot:
    """Where an object that turned up again belongs: deposed, if another has taken its address since."""
    if Slot(address) not in state.objects:
        return Slot(address)
    return Slot(address, hashlib.sha256(repr(identity(address, stored)).encode()).hexdigest()[:8])
