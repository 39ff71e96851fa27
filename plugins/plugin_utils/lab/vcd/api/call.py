"""One request as a handler sees it."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar
from urllib.parse import parse_qsl

from ...messages import Request, Response
from .. import grammar
from ..cloud import Cloud
from ..errors import ApiError
from ..model import VApp, Version, Vm
from ..namespaces import Node, media_type
from ..sessions import Session, Sessions
from ..tasks import Job, require_idle
from ..views import tasks
from ..views.markup import document

_Owner = TypeVar("_Owner", bound=VApp | Vm)


@dataclass
class Call:
    cloud: Cloud
    sessions: Sessions
    versions: Sequence[str]
    request: Request

    @cached_property
    def session(self) -> Session:
        return self.sessions.authenticate(self.request.headers)

    @cached_property
    def version(self) -> Version:
        accept = self.request.headers.get("accept", "")
        asked = re.search(r"version=([^;,\s]+)", accept)
        if asked is None or asked[1] not in self.versions:
            raise ApiError(f"The Accept header must name an API version: {', '.join(self.versions)}.", 406)
        wanted = "json" if self.request.path.startswith("/cloudapi") else "xml"
        if wanted not in accept and not accept.startswith(("application/*;", "*/*")):
            raise ApiError(f"This resource is served as {wanted} only.", 406)
        return parse_version(asked[1])

    @cached_property
    def parameters(self) -> dict[str, str]:
        return dict(parse_qsl(self.request.query))

    @property
    def content_type(self) -> str:
        return self.request.headers.get("content-type", "").partition(";")[0].strip().lower()

    def body(self, root: str, media: str) -> Node:
        if self.content_type not in (media_type(media).lower(), "application/*+xml"):
            raise ApiError(f"The Content-Type must be {media_type(media)}.", 415)
        return Node(grammar.parse(self.request.body, root, self.version))

    def entity(self, name: str) -> VApp | Vm:
        """What `vapp-UUID` or `vm-UUID` stands for."""
        prefix, _, identifier = name.partition("-")
        return (
            self.cloud.get(Vm, identifier)
            if prefix == "vm"
            else self.cloud.get(VApp, name.removeprefix("vapp-"))
        )

    def idle(self, owner: _Owner) -> _Owner:
        require_idle(self.cloud, owner)
        return owner

    def xml(self, root: str, media: str, status: int = 200) -> Response:
        kind = f"{media_type(media).lower()};version={self.version[0]}.{self.version[1]}"
        return Response(status, document(root), {"Content-Type": kind})

    def accept(self, job: Job) -> Response:
        response = self.xml(tasks.task(self.cloud, job.task), "task", 202)
        response.headers["Location"] = self.cloud.href(job.task)
        job.start()
        return response

    def run(self, operation: str, owner: VApp | Vm, work: Callable[[], object]) -> Response:
        return self.accept(Job(self.cloud, operation, owner, work))


def parse_version(text: str) -> Version:
    major, minor = text.split(".")[:2]
    return int(major), int(minor)


def json_response(data: object, status: int = 200) -> Response:
    return Response(status, json.dumps(data).encode(), {"Content-Type": "application/json"})
