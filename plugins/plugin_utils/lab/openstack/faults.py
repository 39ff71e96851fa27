"""The faults that are particular to OpenStack."""

from dataclasses import dataclass

from ..faults import Fault, Faults

NO_VALID_HOST = "No valid host was found. There are not enough hosts available."


@dataclass(kw_only=True)
class OverQuota(Fault):
    resource: str


@dataclass(kw_only=True)
class Unlisted(Fault):
    name: str


class OpenStackFaults(Faults):
    def rate_limit(
        self,
        retry_after: int = 0,
        *,
        method: str | None = None,
        path: str = "",
        times: int | None = 1,
        skip: int = 0,
    ) -> Fault:
        """Answer 429 with a Retry-After header, instead of acting."""
        headers = {"Retry-After": str(retry_after)}
        return self.status(429, method=method, path=path, headers=headers, times=times, skip=skip)

    def quota(self, resource: str, *, times: int | None = 1, skip: int = 0) -> Fault:
        """Refuse a creation for want of quota. `resource` is a key of `Cloud.quotas`."""
        return self.arm(OverQuota(resource=resource, times=times, skip=skip))

    def server_error(
        self, name: str | None = None, message: str = NO_VALID_HOST, *, times: int | None = 1, skip: int = 0
    ) -> Fault:
        """Accept a new server, then leave it in ERROR with `message` as its fault."""
        return self.fail_task(name, operation="boot", message=message, times=times, skip=skip)

    def unlist(self, name: str, *, times: int | None = 1, skip: int = 0) -> Fault:
        """Leave an object, given by name or ID, out of lists although it exists."""
        return self.arm(Unlisted(name=name, times=times, skip=skip))
