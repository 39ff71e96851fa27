"""What is done to a server that exists. Each step is seen through before the next."""

from __future__ import annotations

from functools import partial

from ....lang.diagnostics import error
from ...native import Record
from ..api.client import Client
from ..api.collections import PORTS, SERVERS
from ..api.errors import tolerating
from ..fields import differs, option, text_map, to_api, wanted_tags
from .boot import flavor_id, image_id, personality, wipes
from .server_schema import POWER_STATES

_PASSING = ("BUILD", "REBUILD", "RESIZE", "REVERT_RESIZE", "REBOOT", "HARD_REBOOT", "MIGRATING", "PASSWORD")
# By status: the action that leads there from ACTIVE, and the one that leads back.
_POWER_ACTIONS = {
    "SHUTOFF": ("os-stop", "os-start"),
    "PAUSED": ("pause", "unpause"),
    "SUSPENDED": ("suspend", "resume"),
    "SHELVED": ("shelve", "unshelve"),
    "SHELVED_OFFLOADED": ("shelve", "unshelve"),
}


def at_rest(server: Record) -> bool:
    return server["status"] == "ERROR" or not (
        server["status"] in _PASSING or server.get("OS-EXT-STS:task_state")
    )


def fault(server: Record) -> str:
    return str((server.get("fault") or {}).get("message") or "it gives no reason").rstrip(". ")


def settle(client: Client, identifier: str, goal: str) -> Record:
    server = client.wait(SERVERS, identifier, goal, at_rest)
    if server["status"] == "ERROR":
        raise error(
            "The server is in ERROR", f'"{server["name"]}" is not {goal}. Nova says: {fault(server)}.'
        )
    return server


def _act(client: Client, server: Record, action: str, goal: str, details: object = None) -> Record:
    client.act(SERVERS, server["id"], action, details)
    return settle(client, server["id"], goal)


def set_power(client: Client, server: Record, power_state: str) -> Record:
    wanted = POWER_STATES[power_state.lower()]
    if server["status"] != wanted and server["status"] in _POWER_ACTIONS:
        server = _act(client, server, _POWER_ACTIONS[server["status"]][1], "running")
    if server["status"] == "ACTIVE" != wanted:
        server = _act(client, server, _POWER_ACTIONS[wanted][0], power_state)
    if server["status"] == "SHELVED" and wanted == "SHELVED_OFFLOADED":
        # The cloud may be about to do it by itself.
        with tolerating(403, 409):
            client.act(SERVERS, server["id"], "shelveOffload")
        server = client.wait(SERVERS, server["id"], power_state, lambda now: now["status"] != "SHELVED")
    if server["status"] != wanted:
        raise error("The server's power state did not change", f"It is {server['status']}, and not {wanted}.")
    return server


def update(client: Client, prior: Record, planned: Record) -> Record:
    """Gives the plan with the ids that it resolved."""
    identifier = prior["id"]
    # Only what the plan announced may erase the disk, whatever has become of the server since.
    rebuilds = wipes(prior, planned)
    planned = planned | {"flavor_id": flavor_id(client, planned)}
    server = client.wait(SERVERS, identifier, "ready for changes", at_rest)
    if rebuilds:
        planned["image_id"] = image_id(client, planned)
        # The new name may be that of the same image.
        rebuilds = planned["image_id"] != server["image"]["id"] or differs(prior, planned, "personality")
    if server["status"] == "ERROR" and not rebuilds:
        detail = f"Nova says: {fault(server)}. Repair it, or plan with -replace."
        raise error("The server is in ERROR", detail)
    if server["status"] == "VERIFY_RESIZE":
        # A run that was killed during a resize leaves it so.
        server = _confirm(client, server)
    _relabel(client, prior, planned)
    _regroup(client, prior, planned)
    resizes = planned["flavor_id"] != server["flavor"]["id"]
    if (rebuilds or resizes) and server["status"] not in ("ACTIVE", "SHUTOFF", "ERROR"):
        server = set_power(client, server, "active")
    if rebuilds:
        server = _rebuild(client, server, planned)
    if resizes:
        server = _resize(client, server, planned)
    if differs(prior, planned, "admin_pass") and planned["admin_pass"]:
        server = set_power(client, server, "active")
        server = _act(
            client, server, "changePassword", "given its password", {"adminPass": planned["admin_pass"]}
        )
    set_power(client, server, planned["power_state"])
    return planned


def _relabel(client: Client, prior: Record, planned: Record) -> None:
    identifier = prior["id"]
    if differs(prior, planned, "name"):
        client.put(SERVERS, identifier, {"name": planned["name"]})
    if differs(prior, planned, "metadata"):
        wanted = text_map(planned["metadata"])
        for key in text_map(prior["metadata"]).keys() - wanted.keys():
            client.delete(SERVERS, identifier, "metadata", key)
        if wanted:
            client.call("POST", SERVERS, SERVERS.at(identifier, "metadata"), {"metadata": wanted})
    if differs(prior, planned, "tags"):
        client.call("PUT", SERVERS, SERVERS.at(identifier, "tags"), {"tags": wanted_tags(prior, planned)})


def _regroup(client: Client, prior: Record, planned: Record) -> None:
    """Adding comes first, so that traffic which both sets allow is never cut off."""
    before, after = (set(filter(None, each["security_groups"] or ())) for each in (prior, planned))
    for name in sorted(after - before):
        client.act(SERVERS, prior["id"], "addSecurityGroup", {"name": name})
    for name in sorted(before - after):
        with tolerating(404):
            client.act(SERVERS, prior["id"], "removeSecurityGroup", {"name": name})


def _rebuild(client: Client, server: Record, planned: Record) -> Record:
    details = {
        "imageRef": planned["image_id"],
        "adminPass": planned["admin_pass"],
        "personality": personality(planned),
    }
    client.operation.note("Rebuilding")
    return _act(client, server, "rebuild", "rebuilt", to_api(details))


def _resize(client: Client, server: Record, planned: Record) -> Record:
    client.operation.note("Resizing")
    server = _act(client, server, "resize", "resized", {"flavorRef": planned["flavor_id"]})
    if server["status"] == "VERIFY_RESIZE":
        server = _confirm(client, server, by_itself=option(planned, "ignore_resize_confirmation"))
    if server["flavor"]["id"] != planned["flavor_id"]:
        raise error("The server was not resized", "Nova kept the old flavor. Most often, no host has room.")
    return server


def _confirm(client: Client, server: Record, *, by_itself: bool = False) -> Record:
    if not by_itself:
        # Some clouds confirm it first.
        with tolerating(409):
            client.act(SERVERS, server["id"], "confirmResize")
    client.wait(SERVERS, server["id"], "resized", lambda now: now["status"] != "VERIFY_RESIZE")
    return settle(client, server["id"], "resized")


def delete(client: Client, prior: Record) -> None:
    identifier = prior["id"]
    if (
        prior["stop_before_destroy"]
        and (server := client.get(SERVERS, identifier))
        and server["status"] == "ACTIVE"
    ):
        client.act(SERVERS, identifier, "os-stop")
        client.wait(SERVERS, identifier, "stopped", at_rest)
    if option(prior, "detach_ports_before_destroy"):
        _detach_ports(client, prior)
    if prior["force_delete"]:
        with tolerating(404):
            client.act(SERVERS, identifier, "forceDelete")
    else:
        client.delete(SERVERS, identifier)
    failed_before = None
    for server in client.watch(SERVERS, identifier, "deleted"):
        if server is None or server["status"] in ("DELETED", "SOFT_DELETED"):
            return
        # A server that was in ERROR already stays so for a moment.
        stuck = server["status"] == "ERROR" and not server.get("OS-EXT-STS:task_state")
        if stuck and failed_before:
            raise error("The server was not deleted", f"Nova says: {fault(server)}.")
        failed_before = stuck


def _detach_ports(client: Client, prior: Record) -> None:
    for port in filter(None, (block["port"] for block in prior["network"])):
        client.insist(partial(client.delete, SERVERS, prior["id"], "os-interface", port), 409)
        for found in client.watch(PORTS, port, "detached"):
            if found is None or found["device_id"] != prior["id"]:
                break
