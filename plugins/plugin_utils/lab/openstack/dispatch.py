"""From a request to its service's handler: discovery, the token and the microversion."""

import re
from typing import NamedTuple

from ..messages import Request, Response, Routes
from . import cinder, glance, keystone, neutron, nova
from .call import NO_SUCH_PATH, UNAUTHORIZED, Call
from .cloud import Cloud
from .errors import ApiError, refusal, reply
from .model import Item, new_id


class Service(NamedTuple):
    routes: Routes
    root: str  # the path of its one major version
    version_id: str
    microversions: tuple[str, str] | None = None


# By the first segment of their paths.
_SERVICES = {
    "identity": Service(keystone.routes, "v3", "v3.14"),
    "compute": Service(nova.routes, "v2.1", "v2.1", ("2.1", "2.93")),
    "network": Service(neutron.routes, "v2.0", "v2.0"),
    "image": Service(glance.routes, "v2", "v2.15"),
    "volume": Service(cinder.routes, "v3", "v3.0", ("3.0", "3.70")),
}
_LONGEST_TARGET = 8192


def service_of(request: Request) -> str:
    return request.path.removeprefix("/").partition("/")[0]


def dispatch(cloud: Cloud, request: Request) -> Response:
    name = service_of(request)
    headers = {"X-OpenStack-Request-ID": f"req-{new_id()}"}
    try:
        response = _serve(Call(cloud, request), name, headers)
    except ApiError as problem:
        response = refusal(name, problem)
    response.headers.update(headers)
    return response


def _serve(call: Call, name: str, headers: dict[str, str]) -> Response:
    request = call.request
    if len(request.path) + len(request.query) > _LONGEST_TARGET:
        return Response(414)
    if name not in _SERVICES:
        raise ApiError(404, NO_SUCH_PATH)
    service = _SERVICES[name]
    root, _, path = request.path.removeprefix(f"/{name}").removeprefix("/").partition("/")
    if root not in ("", service.root):
        raise ApiError(404, NO_SUCH_PATH)
    if request.method == "GET" and not path:
        return _discovery(call, name, service, of_all=not root)
    call.token = keystone.valid_token(call.cloud, request.headers.get("x-auth-token", ""))
    if name != "identity" and not (call.token and call.token.scoped):
        headers["WWW-Authenticate"] = f'Keystone uri="{call.cloud.origin}/identity/v3"'
        raise ApiError(401, UNAUTHORIZED)
    if service.microversions:
        version = _microversion(request, name, *service.microversions)
        call.version = int(version.partition(".")[2])
        headers["OpenStack-API-Version"] = f"{name} {version}"
    if name == "volume":
        project, _, path = path.partition("/")
        if project != call.account.project_id:
            raise ApiError(400, "Malformed request url")
    path = f"/{path}".removesuffix(".json") if name == "network" else f"/{path}"
    if found := service.routes.find(request._replace(path=path)):
        return found[0](call, *found[1])
    if service.routes.knows(path):
        raise ApiError(405, f"The method {request.method} is not allowed for this resource.")
    raise ApiError(404, NO_SUCH_PATH)


def _discovery(call: Call, name: str, service: Service, of_all: bool) -> Response:
    version: Item = {
        "id": service.version_id,
        "status": "stable" if name == "identity" else "CURRENT",
        "links": [{"rel": "self", "href": f"{call.cloud.origin}/{name}/{service.root}/"}],
    }
    if service.microversions:
        version["min_version"], version["version"] = service.microversions
    if not of_all:
        return reply(200, {"version": version})
    status = 200 if name in ("compute", "network") else 300
    return reply(status, {"versions": {"values": [version]} if name == "identity" else [version]})


def _microversion(request: Request, name: str, oldest: str, newest: str) -> str:
    offers = (
        part.strip().partition(" ") for part in request.headers.get("openstack-api-version", "").split(",")
    )
    legacy = request.headers.get("x-openstack-nova-api-version") if name == "compute" else None
    asked = next((version.strip() for kind, _, version in offers if kind == name), legacy or oldest)
    if asked == "latest":
        return newest
    if not re.fullmatch(r"[1-9][0-9]{0,3}\.(0|[1-9][0-9]{0,3})", asked):
        raise ApiError(
            400, f"API Version String {asked} is of invalid format. Must be of format MajorNum.MinorNum."
        )
    low, wanted, high = ([int(part) for part in text.split(".")] for text in (oldest, asked, newest))
    if not low <= wanted <= high:
        raise ApiError(
            406, f"Version {asked} is not supported by the API. Minimum is {oldest} and maximum is {newest}."
        )
    return asked
