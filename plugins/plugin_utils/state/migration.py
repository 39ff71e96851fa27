"""Carrying state over when a folder's backend changes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager

from ..lang.diagnostics import GroundworkError, error
from .backends.interface import Backend, Storage
from .backends.local import EmptiedState
from .model import State
from .store import Store

_LEAVE = '"groundwork init -reconfigure" (for provision, init_reconfigure) leaves it behind.'


def refuse_to_strand(old: Backend, new: Backend, *, was_in_use: bool) -> None:
    """An empty state rebuilds everything. If `old` is only a guess, a state in `new` is the one in use."""
    for source, target in _pairs(old, new):
        moving, there = _state(source), _state(target)
        if moving.is_empty or (not was_in_use and (there.lineage == moving.lineage or not there.is_empty)):
            continue
        if _is_to_copy(source, target, moving, there):
            raise _changed(source, target, 'Run "groundwork init -migrate-state" to copy it')


def migrate(old: Backend, new: Backend, lock: Callable[[Storage], AbstractContextManager[None]]) -> None:
    """Copies every workspace, or none if one is refused. The old states stay where they are."""
    pairs = _pairs(old, new)
    for source, target in pairs:
        _is_to_copy(source, target, _state(source), _state(target))
    for source, target in pairs:
        _remove_if_emptied(target)
        with lock(source), lock(target):
            moving, store = _state(source), Store(target)
            if _is_to_copy(source, target, moving, store.state):
                store.overwrite(moving, keep_intents=False)


def _pairs(old: Backend, new: Backend) -> list[tuple[Storage, Storage]]:
    sources = {name: old.storage(name) for name in old.workspaces()}
    pairs = [(source, new.storage(name)) for name, source in sources.items() if _state(source).lineage]
    return [(source, target) for source, target in pairs if source.name != target.name]


def _state(storage: Storage) -> State:
    try:
        return Store(storage).state
    except EmptiedState:
        return State()


def _remove_if_emptied(storage: Storage) -> None:
    if storage.file:
        try:
            storage.read_state()
        except EmptiedState:
            storage.file.unlink()


def _is_to_copy(source: Storage, target: Storage, moving: State, there: State) -> bool:
    """Only an empty state, or an earlier version of the same one, is ever overwritten."""
    if there.lineage and _content(moving) == _content(there):
        return False
    related = moving.lineage == there.lineage
    if not there.lineage or (there.is_empty and not related) or (related and moving.serial > there.serial):
        return True
    if moving.is_empty and not related:
        return False
    raise _changed(source, target, "That holds another state, or a later one, so choose by hand")


def _content(state: State) -> tuple[object, ...]:
    return state.objects, state.outputs, state.intents


def _changed(source: Storage, target: Storage, advice: str) -> GroundworkError:
    return error(
        "Backend configuration changed",
        f"The state is in {source.name}, but the backend now points at {target.name}. {advice}; {_LEAVE}",
    )
