"""Changes take effect when their task ends, and a vApp runs one task at a time."""

import logging
import re
import threading
from collections.abc import Callable, Collection

from .cloud import Cloud
from .errors import ApiError
from .faults import Busy
from .model import Task, VApp, Vm, new_id, now

logger = logging.getLogger(__name__)


def require_idle(cloud: Cloud, owner: VApp | Vm) -> None:
    task = owner.vapp.task
    if task:
        entity, operation, task_id = task.owner, task.name, task.id
    elif cloud.faults.take(Busy, lambda fault: fault.name in (None, owner.name, owner.vapp.name)):
        entity, operation, task_id = owner, "vappUpdateVm", new_id()
    else:
        return
    operation = re.sub("([A-Z])", r"_\1", operation).upper()
    raise ApiError(
        f"The entity Ref: com.vmware.vcloud.entity.{entity.kind}:{entity.id} is busy completing an "
        f"operation {operation}. {operation}(com.vmware.vcloud.entity.task:{task_id})",
        code="BUSY_ENTITY",
    )


class Job:
    """A task and what it will do. `work` and `undo` run with the cloud's lock held.

    `undo` follows a failure or a cancellation, and is told whether to leave a half-made object behind.
    `names` are further names that a fault may know the task by.
    """

    def __init__(
        self,
        cloud: Cloud,
        operation: str,
        owner: VApp | Vm,
        work: Callable[[], object],
        undo: Callable[[bool], None] | None = None,
        names: Collection[str] = (),
    ) -> None:
        self._cloud, self._work, self._undo = cloud, work, undo
        self.task = owner.vapp.task = cloud.add(Task(operation, owner))
        delay, self._fault = cloud.faults.take_task_faults(operation, {owner.name, owner.vapp.name, *names})
        latency = cloud.task_seconds
        self._seconds = delay + (cloud.random.uniform(*latency) if isinstance(latency, tuple) else latency)

    def start(self) -> None:
        self.task.status = "running"
        if self._seconds or self._cloud.hypervisor:
            threading.Thread(target=self._run, name="lab-task", daemon=True).start()
        else:
            self._finish()

    def _run(self) -> None:
        self.task.interrupt.wait(self._seconds)
        with self._cloud.lock:
            self._finish()

    def _finish(self) -> None:
        task, fault = self.task, self._fault
        if task.interrupt.is_set():
            task.status = "aborted"
        else:
            task.error = self._attempt()
            task.status = "error" if task.error else "success"
        if task.error:
            task.owner.failed_task = task
        if task.status != "success" and self._undo:
            self._undo(bool(fault and fault.leave_wreck))
        task.ended = now()
        task.owner.vapp.task = None
        self._cloud.task_ended.notify_all()

    def _attempt(self) -> ApiError | None:
        if fault := self._fault:
            status = 500 if fault.code == "INTERNAL_SERVER_ERROR" else 400
            return ApiError(fault.message or "", status, fault.code)
        try:
            self._work()
        except ApiError as refusal:
            return refusal
        except Exception as problem:
            logger.exception("%s of %s failed", self.task.name, self.task.owner.name)
            return ApiError(f"The operation failed on the host: {problem}", 500)
        return None
