"""The simulator as its users see it."""

import secrets
import ssl
import time
from collections import deque
from typing import Any, Self

from ..machines import Hypervisor
from ..messages import Request, Response
from ..serving import Exchange, LoopbackServer
from . import glance
from .cloud import Cloud
from .dispatch import dispatch, service_of
from .errors import ApiError, refusal
from .faults import OpenStackFaults
from .jobs import Latency
from .model import REGION, Item, Server
from .seed import seed as seed_cloud

# How long an answer waits for a node that is busy booting to learn its floating address.
_PATIENCE_SECONDS = 10.0


class OpenStackSimulator:
    """An OpenStack on a free loopback port.

        with OpenStackSimulator(task_seconds=(0.0, 0.05), seed=1) as sim:
            provision(environment=sim.environment)   # OS_AUTH_URL, OS_USERNAME and so on
            assert sim.server("db").status == "ACTIVE"
            assert not sim.cloud.deleted_volumes

    The services are at /identity/v3, /compute/v2.1, /network/v2.0, /image/v2 and /volume/v3/PROJECT. It
    starts with user and project `demo`, network `public`, flavors `m1.tiny` to `m1.xlarge`, and images
    `ubuntu-22.04`, `rocky-9` and `debian-12`. `admin_environment` is the administrator's.

    `task_seconds` is how long a boot, a deletion, an action, an attachment or a change to a volume takes:
    a number or a range to draw from. At zero it is done by the first poll. `request_seconds` delays every
    answer. Both can be set at any time.

    Faults (each returns an object with `hits` and `cancel()`; `times=None` is for ever):

        sim.faults.rate_limit(1, path="/servers", times=3)
        sim.faults.status(503, method="POST", path="/networks$", after=False)
        sim.faults.drop(method="POST", path="/servers$", after=True)
        sim.faults.before(sim.expire_tokens, path="/servers/detail")
        sim.faults.quota("instances", skip=2)
        sim.faults.server_error("db", "No valid host was found.")
        sim.faults.fail_task("data", operation="attach")
        sim.faults.slow_task("db", 5.0, operation="boot")
        sim.faults.unlist("db")

    `requests` logs method, path, query, body and status. `cloud` holds the objects, and the switches for
    the ways in which installations differ (see cloud.py).
    """

    def __init__(
        self,
        task_seconds: Latency = 0.0,
        *,
        request_seconds: float = 0.0,
        seed: int | None = 0,
        password: str | None = None,
        hypervisor: Hypervisor | None = None,
        tls: ssl.SSLContext | None = None,
        log_requests: bool = True,
    ) -> None:
        self.password = password or secrets.token_urlsafe(24)
        self.faults = OpenStackFaults()
        self._server = LoopbackServer(self, self.faults, tls, log_requests)
        self.cloud = Cloud(self._server.origin, self.password, self.faults, hypervisor, seed)
        seed_cloud(self.cloud)
        self.url = f"{self._server.origin}/identity/v3"
        self.task_seconds = task_seconds
        self.request_seconds = request_seconds

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        with self.cloud.lock:
            self.cloud.jobs.hurry()
        self.wait_until_idle()

    @property
    def environment(self) -> dict[str, str]:
        return {
            "OS_AUTH_URL": self.url,
            "OS_USERNAME": "demo",
            "OS_PASSWORD": self.password,
            "OS_PROJECT_NAME": "demo",
            "OS_USER_DOMAIN_NAME": "Default",
            "OS_PROJECT_DOMAIN_NAME": "Default",
            "OS_REGION_NAME": REGION,
            "OS_IDENTITY_API_VERSION": "3",
        }

    @property
    def admin_environment(self) -> dict[str, str]:
        return self.environment | {"OS_USERNAME": "admin", "OS_PROJECT_NAME": "admin"}

    @property
    def task_seconds(self) -> Latency:
        return self.cloud.jobs.seconds

    @task_seconds.setter
    def task_seconds(self, latency: Latency) -> None:
        self.cloud.jobs.seconds = latency

    @property
    def requests(self) -> deque[Exchange]:
        return self._server.log

    def answer(self, request: Request) -> Response:
        time.sleep(self.request_seconds)
        cloud = self.cloud
        with cloud.lock:
            response = dispatch(cloud, request)
            awaited, cloud.awaited = cloud.awaited, []
            cloud.jobs.start_new()
        for job in awaited:
            job.done.wait(_PATIENCE_SECONDS)
        return response

    def failure(self, request: Request, status: int, message: str) -> Response:
        return refusal(service_of(request), ApiError(status, message))

    def wait_until_idle(self) -> None:
        self.cloud.jobs.wait()

    def expire_tokens(self) -> None:
        with self.cloud.lock:
            self.cloud.tokens.clear()

    @property
    def servers(self) -> list[Server]:
        with self.cloud.lock:
            return list(self.cloud.servers.values())

    def server(self, name: str) -> Server:
        found = [server for server in self.servers if name in (server.name, server.id)]
        if len(found) != 1:
            raise LookupError(f'{len(found)} servers are named "{name}"')
        return found[0]

    def volume_order(self, name: str) -> list[str]:
        """The names of a server's volumes, in the order of attaching."""
        return [attachment.volume["name"] for attachment in self.server(name).attachments]

    def find(self, kind: str, /, **wanted: Any) -> list[Item]:
        """The objects of a kind, such as `port` or `volume`, that have these fields."""
        with self.cloud.lock:
            return self.cloud.where(kind, **wanted)

    def census(self) -> dict[str, int]:
        """How many objects of each kind `demo` has, but for its default security group. Empty at first."""
        demo = self.cloud.demo
        with self.cloud.lock:
            defaults = {group["id"] for group in self.cloud.where("security_group", name="default")}
            counts = {
                kind: sum(
                    (item.get("project_id") == demo.project_id or item.get("user_id") == demo.user_id)
                    and item.get("security_group_id", item["id"]) not in defaults
                    for item in items.values()
                )
                for kind, items in self.cloud.items.items()
            }
            counts["server"] = sum(server.owner is demo for server in self.cloud.servers.values())
        return {kind: count for kind, count in counts.items() if count}

    def add_image(self, name: str, **properties: Any) -> Item:
        with self.cloud.lock:
            return glance.add_image(self.cloud, name, **properties)
