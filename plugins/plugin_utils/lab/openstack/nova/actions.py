"""Server actions: power, resize, rebuild, locks, security groups and floating IPs."""

from collections.abc import Callable
from typing import NamedTuple

from ...messages import Response, Routes
from .. import checks, guests
from ..call import Call
from ..cloud import Cloud
from ..errors import ApiError, not_simulated, reply
from ..model import Server
from ..neutron.floating_ips import FLOATING_IPS
from ..neutron.ports import PORTS
from . import boot, flavors, interfaces, servers, views
from .common import break_down, find_server, require_state, settle

routes = Routes()

Step = Callable[[Cloud, Server], None]


class Transition(NamedTuple):
    verb: str
    allowed: tuple[str, ...]
    task_state: str
    outcome: str
    steps: tuple[Step, ...] = ()


_TRANSITIONS = {
    "os-stop": Transition("stop", ("active", "error"), "powering-off", "stopped", (guests.stop,)),
    "os-start": Transition("start", ("stopped",), "powering-on", "active", (guests.start,)),
    "reboot": Transition(
        "reboot", ("active", "stopped", "paused"), "rebooting", "active", (guests.stop, guests.start)
    ),
    "pause": Transition("pause", ("active",), "pausing", "paused"),
    "unpause": Transition("unpause", ("paused",), "unpausing", "active"),
    "shelve": Transition(
        "shelve", ("active", "stopped", "paused"), "shelving", "shelved_offloaded", (guests.stop,)
    ),
    "unshelve": Transition("unshelve", ("shelved_offloaded",), "unshelving", "active", (guests.start,)),
}


@routes.on("POST", "/servers/{}/action")
def act(call: Call, server_id: str) -> Response:
    if len(call.document) != 1:
        raise ApiError(400, "Malformed request body")
    (action,), server = call.document, find_server(call, server_id)
    if server.task_state == "scheduling":
        # Until it has a host, a server can be shown but its actions cannot find it.
        raise ApiError(404, f"Instance {server_id} could not be found.")
    if action == "reboot":
        call.body(action, {"type": checks.text(pattern="(?i:soft|hard)")}, ["type"])
    if transition := _TRANSITIONS.get(action):
        require_state(call, server, transition.verb, transition.allowed)
        _begin(call.cloud, server, transition)
        return reply(202)
    if action not in _HANDLERS:
        raise not_simulated(f"the server action {action}")
    return _HANDLERS[action](call, server, action) or reply(202)


def _begin(cloud: Cloud, server: Server, transition: Transition) -> None:
    def work() -> None:
        for step in transition.steps:
            step(cloud, server)
        settle(server, transition.outcome)

    server.task_state = transition.task_state
    cloud.jobs.add(transition.verb, server.id, server.name, work, lambda message: break_down(server, message))


def _resize(call: Call, server: Server, action: str) -> None:
    allowed = {"flavorRef": str, "OS-DCF:diskConfig": checks.one_of("AUTO", "MANUAL")}
    flavor = flavors.find(call, call.body(action, allowed, ["flavorRef"])["flavorRef"], 400)
    require_state(call, server, action, ("active", "stopped"))
    if flavor["id"] == server.flavor["id"]:
        raise ApiError(400, "When resizing, instances must change flavor!")
    boot.require_room(call, flavor, server)

    def swap(cloud: Cloud, server: Server) -> None:
        server.before_resize, server.flavor = (server.flavor, server.vm_state), flavor

    restart = (guests.stop, guests.start) if server.vm_state == "active" else ()
    _begin(call.cloud, server, Transition(action, (), "resize_prep", "resized", (*restart, swap)))


def _end_resize(call: Call, server: Server, action: str) -> Response:
    require_state(call, server, action, ("resized",))
    assert server.before_resize
    flavor, vm_state = server.before_resize
    if action == "confirmResize":
        _begin(call.cloud, server, Transition(action, (), "resize_confirming", vm_state))
        return reply(204)
    server.flavor = flavor
    _begin(call.cloud, server, Transition(action, (), "resize_reverting", vm_state))
    return reply(202)


def _rebuild(call: Call, server: Server, action: str) -> Response:
    allowed = {
        **servers.editable_fields(call),
        "imageRef": checks.uuid,
        "adminPass": checks.string,
        "metadata": checks.metadata,
        "preserve_ephemeral": checks.one_of(False),
        **call.until(56, {"personality": checks.list_of(checks.mapping)}),
        **call.since(57, {"user_data": checks.nullable(boot.user_data)}),
    }
    fields = call.body(action, allowed, ["imageRef"])
    require_state(call, server, action, ("active", "stopped", "error"))
    if server.launched is None:
        raise ApiError(409, f"Instance {server.id} is not ready: it has never been launched.")
    image = boot.find_image(call.cloud, fields["imageRef"])
    if not server.image_id:
        raise not_simulated("rebuilding a server that boots from a volume")
    servers.edit(call, server, fields)
    server.image_id, server.metadata = image["id"], fields.get("metadata", server.metadata)
    server.user_data = fields.get("user_data", server.user_data)
    if server.vm_state == "stopped":
        transition = Transition(action, (), "rebuilding", "stopped", (guests.destroy,))
    else:
        transition = Transition(action, (), "rebuilding", "active", (guests.destroy, guests.start))
    _begin(call.cloud, server, transition)
    return reply(202, {"server": views.detailed(call, server)})


def _lock(call: Call, server: Server, action: str) -> None:
    server.locked = action == "lock"


def _change_password(call: Call, server: Server, action: str) -> None:
    call.body(action, {"adminPass": checks.string}, ["adminPass"])
    require_state(call, server, action, ("active",))


def _force_delete(call: Call, server: Server, action: str) -> None:
    servers.delete(call, server.id)


def _change_group(call: Call, server: Server, action: str) -> None:
    name = call.body(action, {"name": checks.name}, ["name"])["name"]
    group_id, ports = interfaces.find_group(call, name, 404)["id"], call.cloud.ports_of(server)
    adding = action == "addSecurityGroup"
    if not adding and not any(group_id in port["security_groups"] for port in ports):
        raise ApiError(404, f"Security group {name} not associated with the instance {server.id}")
    for port in ports:
        if adding and group_id in port["security_groups"]:
            raise ApiError(
                400, f"Invalid input for security_groups. Reason: Duplicate items in the list: '{group_id}'."
            )
        groups = {*port["security_groups"], group_id} if adding else set(port["security_groups"]) - {group_id}
        with interfaces.neutron_refusals_as(400):
            PORTS.update(call.cloud, call.account, port, {"security_groups": sorted(groups)})


def _change_floating_ip(call: Call, server: Server, action: str) -> None:
    call.require_version(last=43)
    cloud, ports = call.cloud, call.cloud.ports_of(server)
    fields = call.body(action, {"address": checks.address, "fixed_address": checks.address}, ["address"])
    found = cloud.where(
        "floatingip", floating_ip_address=fields["address"], project_id=server.owner.project_id
    )
    if not found:
        raise ApiError(404, "floating IP not found")
    if action == "removeFloatingIp":
        if found[0]["port_id"] not in [port["id"] for port in ports]:
            raise ApiError(
                409, f"Floating IP {fields['address']} is not associated with instance {server.id}."
            )
        FLOATING_IPS.update(cloud, call.account, found[0], {"port_id": None})
        return
    choices = [
        {"port_id": port["id"], "fixed_ip_address": ip["ip_address"]}
        for port in ports
        for ip in port["fixed_ips"]
        if "." in ip["ip_address"] and fields.get("fixed_address") in (None, ip["ip_address"])
    ]
    if not choices:
        raise ApiError(400, "Unable to associate floating IP: the instance has no such fixed IPv4 address")
    with interfaces.neutron_refusals_as(400):
        FLOATING_IPS.update(cloud, call.account, found[0], choices[0])


_HANDLERS: dict[str, Callable[[Call, Server, str], Response | None]] = {
    "resize": _resize,
    "confirmResize": _end_resize,
    "revertResize": _end_resize,
    "rebuild": _rebuild,
    "lock": _lock,
    "unlock": _lock,
    "changePassword": _change_password,
    "forceDelete": _force_delete,
    "addSecurityGroup": _change_group,
    "removeSecurityGroup": _change_group,
    "addFloatingIp": _change_floating_ip,
    "removeFloatingIp": _change_floating_ip,
}
