"""Refusals, and the shape that each service gives them."""

import html
import json
from http import HTTPStatus

from ..messages import Response

_FAULT_NAMES = {
    400: "badRequest",
    403: "forbidden",
    404: "itemNotFound",
    405: "badMethod",
    409: "conflictingRequest",
    413: "overLimit",
    415: "badMediaType",
    429: "overLimit",
    501: "notImplemented",
    503: "serviceUnavailable",
}


class ApiError(Exception):
    def __init__(self, status: int, message: str, kind: str | None = None) -> None:
        """`kind` is the name that neutron gives the error."""
        super().__init__(message)
        self.status, self.message, self.kind = status, message, kind


def not_simulated(what: str) -> ApiError:
    return ApiError(400, f"The lab does not simulate {what}.")


def reply(status: int, document: object = None) -> Response:
    if document is None:
        return Response(status)
    return Response(status, json.dumps(document).encode(), {"Content-Type": "application/json"})


def refusal(service: str, problem: ApiError) -> Response:
    status, message = problem.status, problem.message
    title = HTTPStatus(status).phrase
    # Keystone's middleware answers a 401 before the service sees the request.
    if service == "identity" or status == 401:
        return reply(status, {"error": {"code": status, "title": title, "message": message}})
    # A gateway's errors are pages, and so are all of glance's.
    if service == "image" or status in (502, 503, 504):
        page = f"<html><body><h1>{status} {title}</h1>{html.escape(message)}</body></html>"
        return Response(status, page.encode(), {"Content-Type": "text/html; charset=UTF-8"})
    if service == "network":
        kind = problem.kind or f"HTTP{title.replace(' ', '')}"
        return reply(status, {"NeutronError": {"type": kind, "message": message, "detail": ""}})
    return reply(status, {_FAULT_NAMES.get(status, "computeFault"): {"code": status, "message": message}})
