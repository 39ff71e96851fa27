"""Starting and stopping VMs and vApps."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ....lang.diagnostics import GroundworkError
from . import documents as xml
from .client import Client, Request
from .documents import Element

FAILED_CREATION, UNRESOLVED, POWERED_ON = -1, 0, 4
_STATUS_TEXTS = {
    -1: "FAILED_CREATION",
    0: "UNRESOLVED",
    1: "RESOLVED",
    2: "DEPLOYED",
    3: "SUSPENDED",
    4: "POWERED_ON",
    5: "WAITING_FOR_INPUT",
    6: "UNKNOWN",
    7: "UNRECOGNIZED",
    8: "POWERED_OFF",
    9: "INCONSISTENT_STATE",
    10: "MIXED",
    18: "VAPP_UNDEPLOYED",
    19: "VAPP_PARTIALLY_DEPLOYED",
    20: "PARTIALLY_POWERED_OFF",
    21: "PARTIALLY_SUSPENDED",
}


def status(entity: Element) -> int:
    return int(entity.get("status", UNRESOLVED))


def status_fields(entity: Element) -> dict[str, int | str]:
    return {"status": status(entity), "status_text": _STATUS_TEXTS.get(status(entity), "-unknown-status-")}


def is_running(entity: Element) -> bool:
    return status(entity) == POWERED_ON


def start(entity: Element) -> Request | None:
    return None if is_running(entity) else Request("POST", f"{xml.href(entity)}/power/action/powerOn")


def start_and_customize(vm: Element) -> Request | None:
    body = xml.build("DeployVAppParams", powerOn=True, forceCustomization=True)
    return (
        None if is_running(vm) else Request("POST", f"{xml.href(vm)}/action/deploy", "deployVAppParams", body)
    )


def stop(entity: Element) -> Request | None:
    """A hard stop, as the real provider's: a guest shutdown fails without VMware Tools."""
    if entity.get("deployed") != "true":
        return None
    body = xml.build("UndeployVAppParams", *xml.fields(UndeployPowerAction="powerOff"))
    return Request("POST", f"{xml.href(entity)}/action/undeploy", "undeployVAppParams", body)


@contextmanager
def restarted_after(client: Client, vms: list[Element]) -> Iterator[None]:
    """Start again those that run now, even if the change that needs them stopped fails."""
    running = [xml.href(vm) for vm in vms if is_running(vm)]

    def restart() -> None:
        for href in running:
            client.change(client.settled(href), start)

    try:
        yield
    except GroundworkError as failure:
        try:
            restart()
        except GroundworkError as second:
            raise GroundworkError(*failure.diagnostics, *second.diagnostics) from failure
        raise
    restart()
