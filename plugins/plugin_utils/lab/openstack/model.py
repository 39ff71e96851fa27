"""The cloud's objects. Most are kept as the documents that the API shows; a server has many views."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

Item = dict[str, Any]

REGION = "RegionOne"
ZONE = "nova"


def new_id() -> str:
    return str(uuid.uuid4())


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime | None = None) -> str:
    return f"{moment or now():%Y-%m-%dT%H:%M:%SZ}"


def fine_stamp(moment: datetime | None = None) -> str:
    """The services' other way to write a time: with microseconds, and with no zone."""
    return f"{moment or now():%Y-%m-%dT%H:%M:%S.%f}"


def parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Account:
    """A user, and the project of the same name."""

    name: str
    is_admin: bool = False
    user_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    project_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def owns(self, project_id: str) -> bool:
        return self.is_admin or project_id == self.project_id


@dataclass
class Token:
    account: Account
    scoped: bool
    method: str
    credential: Item | None  # the application credential that it came from
    issued: datetime
    expires: datetime


@dataclass
class Attachment:
    volume: Item
    unit: int  # 0 is the boot disk
    delete_on_termination: bool = False
    tag: str | None = None
    plugged: bool = False  # whether the guest has the disk
    id: str = field(default_factory=new_id)

    @property
    def device(self) -> str:
        return f"/dev/vd{chr(ord('a') + self.unit)}"


@dataclass(kw_only=True)
class Server:
    name: str
    hostname: str
    owner: Account
    flavor: Item
    image_id: str  # empty when it boots from a volume
    id: str = field(default_factory=new_id)
    key_pair: Item | None = None
    description: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    user_data: str | None = None
    config_drive: bool = False
    disk_config: str = "MANUAL"
    access_ipv4: str = ""
    access_ipv6: str = ""
    group: Item | None = None
    host: str | None = None
    vm_state: str = "building"
    task_state: str | None = "scheduling"
    locked: bool = False
    fault: Item | None = None
    before_resize: tuple[Item, str] | None = None  # the flavor and the vm_state
    port_ids: list[str] = field(default_factory=list)
    made_port_ids: set[str] = field(default_factory=set)  # nova deletes only the ports that it made
    attachments: list[Attachment] = field(default_factory=list)  # in the order of attaching
    created: datetime = field(default_factory=now)
    updated: datetime = field(default_factory=now)
    launched: datetime | None = None

    @property
    def status(self) -> str:
        return _TASK_STATUS.get(self.task_state) or _STATUS[self.vm_state]


_STATUS = {
    "building": "BUILD",
    "active": "ACTIVE",
    "stopped": "SHUTOFF",
    "paused": "PAUSED",
    "resized": "VERIFY_RESIZE",
    "shelved_offloaded": "SHELVED_OFFLOADED",
    "error": "ERROR",
    "deleted": "DELETED",
}
_TASK_STATUS: dict[str | None, str] = {
    "rebooting": "REBOOT",
    "rebuilding": "REBUILD",
    "resize_prep": "RESIZE",
    "resize_reverting": "REVERT_RESIZE",
}
STATUSES = {
    *_STATUS.values(),
    *_TASK_STATUS.values(),
    "HARD_REBOOT",
    "MIGRATING",
    "RESCUE",
    "SHELVED",
    "SUSPENDED",
}
