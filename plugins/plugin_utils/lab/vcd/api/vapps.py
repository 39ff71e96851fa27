"""vApps: composing and recomposing them, their leases and their networks."""

from ...messages import Response, Routes
from .. import lifecycle
from ..cloud import Cloud
from ..errors import ApiError, duplicate_name, forbidden, not_simulated
from ..model import FAILED_CREATION, MIXED, POWERED_ON, OrgNetwork, VApp, VAppNetwork, Vdc, Vm, new_id
from ..namespaces import Node
from ..tasks import Job
from ..views import vapps
from . import creation, power
from .call import Call, parse_version

routes = Routes()
_VAPP = "/api/vApp/vapp-{}"
_STOP_TO_DETACH_SINCE = (37, 1)


@routes.on("GET", _VAPP)
def read(call: Call, identifier: str) -> Response:
    return call.xml(vapps.vapp(call.cloud, call.cloud.get(VApp, identifier), call.version), "vApp")


@routes.on("POST", "/api/vdc/{}/action/composeVApp")
def compose(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    cloud.get(Vdc, identifier)
    body = call.body("ComposeVAppParams", "composeVAppParams")
    vapp = VApp(_free_name(cloud, body.text("@name")), description=body.text("Description"))
    if section := body.child("InstantiationParams/NetworkConfigSection"):
        vapp.networks = _read_networks(call, vapp, section)
    if section := body.child("InstantiationParams/LeaseSettingsSection"):
        vapp.runtime_lease, vapp.storage_lease = _read_leases(section)
    added = _new_vms(call, vapp, body)
    for entity in (vapp, *vapp.networks.values()):
        cloud.add(entity)

    def work() -> None:
        for new in added:
            new.finish()
        vapp.unfinished = None
        if body.flag("@powerOn"):
            power.start(cloud, vapp)

    def undo(leave_wreck: bool) -> None:
        if vapp.unfinished is None:
            return
        for new in added:
            new.undo(leave_wreck)
        vapp.unfinished = FAILED_CREATION
        if not leave_wreck and not vapp.vms:
            lifecycle.delete_vapp(cloud, vapp)

    job = Job(cloud, "vdcComposeVapp", vapp, work, undo, [new.vm.name for new in added])
    response = call.xml(vapps.vapp(cloud, vapp, call.version), "vApp", 201)
    job.start()
    return response


@routes.on("POST", _VAPP + "/action/recomposeVApp")
def recompose(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    vapp, body = cloud.get(VApp, identifier), call.body("RecomposeVAppParams", "recomposeVAppParams")
    if call.idle(vapp).hidden or vapp.unfinished is not None:
        raise ApiError(f'The vApp "{vapp.name}" cannot be recomposed.')
    if body.child("ReconfigureItem") or body.child("InstantiationParams"):
        raise not_simulated("ReconfigureItem and a vApp's InstantiationParams in recomposeVApp")
    name = _free_name(cloud, body.text("@name", vapp.name), vapp)
    removed = list(
        dict.fromkeys(cloud.resolve(Vm, item.text("@href")) for item in body.children("DeleteItem"))
    )
    for vm in removed:
        if vm.vapp is not vapp:
            raise ApiError(f'The VM "{vm.name}" is not part of vApp "{vapp.name}".')
        creation.require_deletable(vm)
    added = _new_vms(call, vapp, body)

    def work() -> None:
        for vm in removed:
            lifecycle.delete_vm(cloud, vm)
        for new in added:
            new.finish()
        vapp.name = name
        if (description := body.get("Description")) is not None:
            vapp.description = description
        if body.flag("@powerOn"):
            power.start(cloud, vapp)

    def undo(leave_wreck: bool) -> None:
        for new in added:
            new.undo(leave_wreck)

    names = [vm.name for vm in (*removed, *(new.vm for new in added))]
    return call.accept(Job(cloud, "vdcRecomposeVapp", vapp, work, undo, names))


def _new_vms(call: Call, vapp: VApp, body: Node) -> list[creation.NewVm]:
    added = [creation.from_template(call.cloud, vapp, item) for item in body.children("SourcedItem")]
    added += [creation.empty(call, vapp, item) for item in body.children("CreateItem")]
    names = {vm.name for vm in vapp.vms.values()}
    for new in added:
        if new.vm.name in names:
            raise duplicate_name(new.vm.name)
        names.add(new.vm.name)
    for new in added:
        new.announce()
    return added


def _free_name(cloud: Cloud, name: str, holder: VApp | None = None) -> str:
    if not (holder and holder.name == name) and cloud.named(VApp, creation.checked_name(name)):
        raise duplicate_name(name)
    return name


@routes.on("PUT", _VAPP)
def rename(call: Call, identifier: str) -> Response:
    vapp, body = call.cloud.get(VApp, identifier), call.body("VApp", "vApp")
    name = _free_name(call.cloud, body.text("@name"), call.idle(vapp))

    def work() -> None:
        vapp.name, vapp.description = name, body.text("Description")

    return call.run("vdcUpdateVapp", vapp, work)


@routes.on("DELETE", _VAPP)
def delete(call: Call, identifier: str) -> Response:
    vapp = call.idle(call.cloud.get(VApp, identifier))
    if vapp.deployed:
        raise _must_stop(vapp)
    for vm in vapp.vms.values():
        creation.require_deletable(vm)
    return call.run("vdcDeleteVapp", vapp, lambda: lifecycle.delete_vapp(call.cloud, vapp))


def _must_stop(vapp: VApp) -> ApiError:
    return ApiError(
        f'The requested operation could not be executed on vApp "{vapp.name}". Stop the vApp and try again.'
    )


@routes.on("GET", _VAPP + "/leaseSettingsSection")
def read_leases(call: Call, identifier: str) -> Response:
    return call.xml(vapps.leases(call.cloud, call.cloud.get(VApp, identifier)), "leaseSettingsSection")


@routes.on("PUT", _VAPP + "/leaseSettingsSection")
def write_leases(call: Call, identifier: str) -> Response:
    vapp = call.cloud.get(VApp, identifier)
    leases = _read_leases(call.body("LeaseSettingsSection", "leaseSettingsSection"))

    def work() -> None:
        vapp.runtime_lease, vapp.storage_lease = leases

    return call.run("vdcUpdateVapp", call.idle(vapp), work)


def _read_leases(section: Node) -> tuple[int, int]:
    leases = section.number("DeploymentLeaseInSeconds"), section.number("StorageLeaseInSeconds")
    if any(seconds and seconds < 3600 for seconds in leases):
        raise ApiError("A lease is 0, for never expiring, or at least 3600 seconds.")
    return leases


@routes.on("GET", _VAPP + "/networkConfigSection")
def read_networks(call: Call, identifier: str) -> Response:
    return call.xml(
        vapps.network_config(call.cloud, call.cloud.get(VApp, identifier)), "networkConfigSection"
    )


@routes.on("PUT", _VAPP + "/networkConfigSection")
def write_networks(call: Call, identifier: str) -> Response:
    vapp, body = call.cloud.get(VApp, identifier), call.body("NetworkConfigSection", "networkConfigSection")
    return _replace_networks(call, vapp, _read_networks(call, call.idle(vapp), body))


@routes.on("DELETE", "/api/network/{}")
def detach_network(call: Call, identifier: str) -> Response:
    network = call.cloud.get(VAppNetwork, identifier)
    for vapp in call.cloud.all(VApp):
        if vapp.networks.get(network.name) is network:
            kept = {name: other for name, other in call.idle(vapp).networks.items() if other is not network}
            return _replace_networks(call, vapp, kept)
    raise forbidden(network.kind, identifier)


def _read_networks(call: Call, vapp: VApp, section: Node) -> dict[str, VAppNetwork]:
    networks: dict[str, VAppNetwork] = {}
    for entry in section.children("NetworkConfig"):
        name, mode = entry.text("@networkName"), entry.text("Configuration/FenceMode")
        if mode == "isolated":
            raise not_simulated("isolated vApp networks")
        if mode not in ("bridged", "natRouted"):
            raise ApiError(f'Unknown fence mode "{mode}".')
        if name in networks:
            raise duplicate_name(name)
        parent = call.cloud.resolve(OrgNetwork, entry.text("Configuration/ParentNetwork@href"))
        networks[name] = VAppNetwork(
            creation.checked_name(name),
            parent,
            mode,
            entry.flag("Configuration/RetainNetInfoAcrossDeployments"),
            description=entry.text("Description"),
            id=old.id if (old := vapp.networks.get(name)) and old.parent is parent else new_id(),
        )
    return networks


def _replace_networks(call: Call, vapp: VApp, networks: dict[str, VAppNetwork]) -> Response:
    cloud = call.cloud
    kept = {network.id for network in networks.values()}
    detached = {network.name for network in vapp.networks.values() if network.id not in kept}
    for vm in vapp.vms.values():
        if used := detached.intersection(nic.network_name for nic in vm.spec.nics):
            raise ApiError(f'The network "{min(used)}" is in use by VM "{vm.name}".')
    release = max(map(parse_version, call.versions))
    if detached and vapp.status in (POWERED_ON, MIXED) and release >= _STOP_TO_DETACH_SINCE:
        raise _must_stop(vapp)

    def work() -> None:
        for network in vapp.networks.values():
            cloud.remove(network)
        vapp.networks = {name: cloud.add(network) for name, network in networks.items()}

    return call.run("vdcUpdateVappNetworkSection", vapp, work)
