"""Power and deployment, which are separate states, for VMs and whole vApps."""

from ...messages import Response, Routes
from .. import lifecycle
from ..cloud import Cloud
from ..errors import ApiError, not_simulated
from ..model import MIXED, POWERED_ON, VApp, Vm
from .call import Call

routes = Routes()


def _members(owner: VApp | Vm) -> list[Vm]:
    return [owner] if isinstance(owner, Vm) else list(owner.vms.values())


def _refusal(owner: VApp | Vm, state: str) -> ApiError:
    kind = "VM" if isinstance(owner, Vm) else "vApp"
    return ApiError(f'The requested operation could not be executed since {kind} "{owner.name}" {state}.')


def start(cloud: Cloud, owner: VApp | Vm) -> None:
    for vm in _members(owner):
        lifecycle.power_on(cloud, vm)
    if isinstance(owner, VApp):
        owner.started = owner.deployed = True


def _stop(cloud: Cloud, owner: VApp | Vm, *, through_guest: bool) -> None:
    for vm in _members(owner):
        if through_guest and vm.running and not vm.has_tools:
            raise ApiError(f'Cannot shut down "{vm.name}" because VMware Tools is not running in it.', 500)
        lifecycle.power_off(cloud, vm)
    if isinstance(owner, VApp):
        owner.started = False


def _startable(call: Call, name: str) -> VApp | Vm:
    owner = call.idle(call.entity(name))
    if owner.unfinished is not None:
        raise _refusal(owner, "is not resolved")
    if owner.status == POWERED_ON:
        raise _refusal(owner, "is already running")
    return owner


@routes.on("POST", "/api/vApp/{}/power/action/powerOn")
def power_on(call: Call, name: str) -> Response:
    owner = _startable(call, name)
    return call.run("vappDeploy", owner, lambda: start(call.cloud, owner))


@routes.on("POST", "/api/vApp/{}/power/action/{}")
def interrupt(call: Call, name: str, action: str) -> Response:
    if action not in ("powerOff", "shutdown", "reset", "reboot"):
        raise not_simulated(f'the power action "{action}"')
    owner = call.idle(call.entity(name))
    if owner.status not in (POWERED_ON, MIXED):
        raise _refusal(owner, "is not running")

    def work() -> None:
        _stop(call.cloud, owner, through_guest=action in ("shutdown", "reboot"))
        if action in ("reset", "reboot"):
            start(call.cloud, owner)

    return call.run(f"vapp{action[0].upper()}{action[1:]}", owner, work)


@routes.on("POST", "/api/vApp/{}/action/deploy")
def deploy(call: Call, name: str) -> Response:
    owner, body = _startable(call, name), call.body("DeployVAppParams", "deployVAppParams")
    force = body.flag("@forceCustomization")
    if force and (isinstance(owner, VApp) or owner.deployed):
        raise ApiError("Customization can be forced only on a VM that is not deployed.")

    def work() -> None:
        for vm in _members(owner):
            vm.customized &= not force
            vm.deployed = True
        owner.vapp.deployed = True
        if body.flag("@powerOn", default=True):
            start(call.cloud, owner)

    return call.run("vappDeploy", owner, work)


@routes.on("POST", "/api/vApp/{}/action/undeploy")
def undeploy(call: Call, name: str) -> Response:
    owner, body = call.entity(name), call.body("UndeployVAppParams", "undeployVAppParams")
    action = body.text("UndeployPowerAction", "powerOff")
    if action not in ("powerOff", "shutdown", "force", "default"):
        raise not_simulated(f'the undeploy action "{action}"')
    if not call.idle(owner).deployed:
        raise _refusal(owner, "is not running")

    def work() -> None:
        _stop(call.cloud, owner, through_guest=action == "shutdown")
        for vm in _members(owner):
            vm.deployed = False
        # A visible vApp stays deployed when its VMs are undeployed one by one.
        if owner is owner.vapp or owner.vapp.hidden:
            owner.vapp.deployed = False

    return call.run("vappUndeployPowerOff", owner, work)
