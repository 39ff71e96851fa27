"""The simulator as its users see it."""

import secrets
import ssl
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from ..machines import Hypervisor
from ..messages import Request, Response
from ..serving import Exchange, LoopbackServer
from . import lifecycle
from .api.call import Call
from .api.dispatch import dispatch, refusal
from .cloud import Cloud, Latency
from .errors import ApiError
from .faults import VcdFaults
from .model import Disk, VApp, Vm, new_id
from .sessions import Sessions

# Out of order, as the service lists them.
VERSIONS = ("37.0", "36.0", "38.1", "36.2", "39.0", "37.1", "36.1", "38.0", "37.2", "36.3")


class VcdSimulator:
    """A Cloud Director on a free loopback port.

        with VcdSimulator(task_seconds=(0.0, 0.05), seed=1) as sim:
            provision(environment=sim.environment)   # VCD_URL, VCD_USER, VCD_PASSWORD, VCD_ORG, VCD_VDC
            assert sim.disk_order("db") == [(0, 0), (0, 1), (0, 2)]
            assert not sim.cloud.deleted_disks

    It starts with org `lab-org`, VDC `lab-vdc`, catalog `lab`, template `debian` (a paravirtual disk
    at 0:0), org network `lab`, and storage profiles `Standard` (the default), `VC7-SSD` and `Metered`
    (which limits IOPS). `administrator@System` has the same password as the tenant's user.

    `task_seconds` is a number or a range to draw from, and can be set at any time. At zero a task is
    still `queued` in the 202 and finished at the first poll. `versions` are the API versions on offer.

    Faults (each returns an object with `hits` and `cancel()`; `times=None` is for ever):

        sim.faults.busy("db", times=2)
        sim.faults.fail_task("db", operation="vappUpdateVm", code="BUSY_ENTITY")
        sim.faults.slow_task("db", 5.0)
        sim.faults.status(503, method="POST", path="reconfigureVm", times=3, after=False)
        sim.faults.drop(method="POST", path="instantiateVm", after=True)
        sim.faults.forbid("db")
        sim.faults.before(sim.expire_sessions, path="/api/task/")
        sim.faults.before(lambda: sim.add_disk("db", 1, 0), path="reconfigureVm")

    `requests` logs method, path, query, body and status. `cloud` holds the objects (see model.py) and
    the switches for the ways in which installations differ (see cloud.py).
    """

    def __init__(
        self,
        task_seconds: Latency = 0.0,
        *,
        seed: int | None = 0,
        versions: Sequence[str] = VERSIONS,
        password: str | None = None,
        hypervisor: Hypervisor | None = None,
        tls: ssl.SSLContext | None = None,
        log_requests: bool = True,
    ) -> None:
        self.versions = versions
        self.password = password or secrets.token_urlsafe(24)
        self.faults = VcdFaults()
        self._server = LoopbackServer(self, self.faults, tls, log_requests)
        self.cloud = Cloud(self._server.origin, self.faults, hypervisor, seed)
        self.sessions = Sessions(self.cloud.org.name, self.password)
        self.url = f"{self._server.origin}/api"
        self.task_seconds = task_seconds

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        with self.cloud.lock:
            for vapp in self.cloud.all(VApp):
                if vapp.task:
                    vapp.task.interrupt.set()
        self.wait_until_idle()

    @property
    def environment(self) -> dict[str, str]:
        return {
            "VCD_URL": self.url,
            "VCD_USER": self.sessions.tenant.user,
            "VCD_PASSWORD": self.password,
            "VCD_ORG": self.cloud.org.name,
            "VCD_VDC": self.cloud.vdc.name,
        }

    @property
    def task_seconds(self) -> Latency:
        return self.cloud.task_seconds

    @task_seconds.setter
    def task_seconds(self, latency: Latency) -> None:
        self.cloud.task_seconds = latency

    @property
    def requests(self) -> deque[Exchange]:
        return self._server.log

    def answer(self, request: Request) -> Response:
        with self.cloud.lock:
            return dispatch(Call(self.cloud, self.sessions, self.versions, request))

    def failure(self, request: Request, status: int, message: str) -> Response:
        return refusal(request, ApiError(message, status))

    def wait_until_idle(self) -> None:
        with self.cloud.task_ended:
            self.cloud.task_ended.wait_for(lambda: not any(vapp.task for vapp in self.cloud.all(VApp)))

    def expire_sessions(self) -> None:
        with self.cloud.lock:
            self.sessions.expire()

    def bearer_token(self, *, legacy: bool = False) -> str:
        return self.sessions.open(self.sessions.tenant, legacy=legacy).token

    def api_token(self, *, service_account: bool = False, system: bool = False) -> str:
        """A refresh token. A service account's works once, and its answer carries the next."""
        account = self.sessions.administrator if system else self.sessions.tenant
        return self.sessions.issue_api_token(account, single_use=service_account)

    @property
    def vms(self) -> list[Vm]:
        return self.cloud.all(Vm)

    @property
    def vapps(self) -> list[VApp]:
        """Hidden ones included."""
        return self.cloud.all(VApp)

    def vm(self, name: str) -> Vm:
        found = [vm for vm in self.vms if name in (vm.name, vm.urn)]
        if len(found) != 1:
            raise LookupError(f'{len(found)} VMs are named "{name}"')
        return found[0]

    def disk_order(self, name: str) -> list[tuple[int, int]]:
        """The bus and unit of each of a VM's disks, in the order of their creation."""
        return [(disk.bus, disk.unit) for disk in self.vm(name).spec.disks]

    # What someone else might do in the portal, at once and with no task.

    def add_disk(
        self,
        name: str,
        bus: int,
        unit: int,
        size_mb: int = 1024,
        bus_type: str = "paravirtual",
        *,
        independent: bool = False,
    ) -> None:
        disk = Disk(bus_type, bus, unit, size_mb, independent_id=new_id() if independent else None)
        self.edit_vm(name, disks=(*self.vm(name).spec.disks, disk))

    def remove_disk(self, name: str, bus: int, unit: int) -> None:
        self.edit_vm(name, disks=tuple(d for d in self.vm(name).spec.disks if (d.bus, d.unit) != (bus, unit)))

    def edit_vm(self, name: str, **fields: Any) -> None:
        """Set fields of the VM's `VmSpec`, such as `memory_mb`."""
        with self.cloud.lock:
            vm = self.vm(name)
            lifecycle.change(self.cloud, vm, replace(vm.spec, **fields))

    def delete_vm(self, name: str) -> None:
        with self.cloud.lock:
            lifecycle.delete_vm(self.cloud, self.vm(name))

    def delete_vapp(self, name: str) -> None:
        with self.cloud.lock:
            vapp = self.cloud.named(VApp, name)
            if vapp is None:
                raise LookupError(f'No vApp is named "{name}"')
            lifecycle.delete_vapp(self.cloud, vapp)
