"""What nova's handlers share: finding a server, its state's say on a request, quotas and links."""

from collections.abc import Collection

from ..call import Call
from ..cloud import Cloud
from ..errors import ApiError
from ..model import Item, Server, now, stamp


def find_server(call: Call, server_id: str) -> Server:
    server = call.cloud.servers.get(server_id)
    if server is None or not call.account.owns(server.owner.project_id):
        raise ApiError(404, f"Instance {server_id} could not be found.")
    return server


def require_unlocked(call: Call, server: Server) -> None:
    if server.locked and not call.account.is_admin:
        raise ApiError(409, f"Instance {server.id} is locked")


def require_state(call: Call, server: Server, action: str, vm_states: Collection[str]) -> None:
    require_unlocked(call, server)
    refused = f"Cannot '{action}' instance {server.id} while it is in"
    if server.vm_state not in vm_states:
        raise ApiError(409, f"{refused} vm_state {server.vm_state}")
    if server.task_state:
        raise ApiError(409, f"{refused} task_state {server.task_state}")


def settle(server: Server, vm_state: str) -> None:
    """Ends the server's task. A deletion that was asked for meanwhile stays in sight."""
    server.vm_state, server.updated = vm_state, now()
    if server.task_state != "deleting":
        server.task_state = None


def break_down(server: Server, message: str) -> None:
    server.fault = {"code": 500, "message": message, "created": stamp()}
    settle(server, "error")


def require_quota(cloud: Cloud, resource: str, used: int, wanted: int = 1) -> None:
    if (limit := cloud.exceeded_quota(resource, used, wanted)) is not None:
        raise ApiError(
            403,
            f"Quota exceeded for {resource}: Requested {wanted}, "
            f"but already used {used} of {limit} {resource}",
        )


def links(call: Call, path: str) -> list[Item]:
    root = f"{call.cloud.origin}/compute"
    return [{"rel": "self", "href": f"{root}/v2.1/{path}"}, {"rel": "bookmark", "href": f"{root}/{path}"}]
