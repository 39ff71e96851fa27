"""Refusals, with Cloud Director's codes."""

_MINOR_CODES = {
    400: "BAD_REQUEST",
    401: "UNAUTHORIZED",
    403: "ACCESS_TO_RESOURCE_IS_FORBIDDEN",
    404: "RESOURCE_NOT_FOUND",
    405: "METHOD_NOT_ALLOWED",
    406: "NOT_ACCEPTABLE",
    409: "CONFLICT",
    415: "UNSUPPORTED_MEDIA_TYPE",
    429: "TOO_MANY_REQUESTS",
    503: "SERVICE_UNAVAILABLE",
}


class ApiError(Exception):
    def __init__(self, message: str, status: int = 400, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code or _MINOR_CODES.get(status, "INTERNAL_SERVER_ERROR")


def unauthorized() -> ApiError:
    return ApiError("", 401)


def forbidden(kind: str, identifier: str) -> ApiError:
    """What a deleted object and a missing right both look like."""
    return ApiError(f'No access to entity "(com.vmware.vcloud.entity.{kind}:{identifier})".', 403)


def duplicate_name(name: str) -> ApiError:
    return ApiError(f"The VCD entity {name} already exists.", code="DUPLICATE_NAME")


def powered_on() -> ApiError:
    return ApiError("The attempted operation cannot be performed in the current state (Powered on).")


def not_simulated(what: str) -> ApiError:
    return ApiError(f"The lab does not simulate {what}.")
