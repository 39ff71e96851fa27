"""Whether a value keeps to what was planned for it."""

from __future__ import annotations

from ...lang.values import Keyed, Sequential, Set, Unknown, Value, ValuePath, children, is_wholly_known, same


def first_difference(planned: Value, final: Value) -> ValuePath | None:
    """Where the final value departs from a part of the plan that was known."""
    if isinstance(planned, Unknown) or same(planned, final):
        return None
    # Items of a set have no identity, and unknown ones may turn out equal.
    if isinstance(planned, Set) and not is_wholly_known(planned):
        return None
    if not isinstance(planned, Keyed | Sequential) or not isinstance(final, Keyed | Sequential):
        return ()
    before, after = dict(children(planned)), dict(children(final))
    if before.keys() != after.keys():
        return ()
    for key, item in before.items():
        if (path := first_difference(item, after[key])) is not None:
            return (key, *path)
    return None
