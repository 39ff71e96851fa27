"""From a request to its handler, and from a refusal to its answer."""

from ...messages import Request, Response, Routes
from ..errors import ApiError
from ..namespaces import media_type
from ..views.markup import document
from ..views.tasks import error
from . import creation, directory, logins, metadata, power, queries, tasks, vapps, vms
from .call import Call, json_response

_ROUTES = Routes(
    module.routes for module in (tasks, vms, vapps, power, creation, metadata, queries, directory, logins)
)


def dispatch(call: Call) -> Response:
    request = call.request
    try:
        found = logins.public.find(request)
        if found is None:
            call.session, call.version  # noqa: B018 - each refuses a request that lacks it
            found = _ROUTES.find(request)
        if found is None:
            status = 405 if _ROUTES.knows(request.path) or logins.public.knows(request.path) else 404
            raise ApiError(f"The lab does not simulate {request.method} {request.path}.", status)
        handler, arguments = found
        return handler(call, *arguments)
    except ApiError as problem:
        return refusal(request, problem)


def refusal(request: Request, problem: ApiError) -> Response:
    if problem.status == 401:
        return Response(401)
    if request.path.startswith("/api"):
        return Response(problem.status, document(error(problem)), {"Content-Type": media_type("error")})
    body = {"minorErrorCode": problem.code, "message": problem.message, "stackTrace": None}
    return json_response(body, problem.status)
