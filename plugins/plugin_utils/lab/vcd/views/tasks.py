"""Tasks and errors."""

from ..cloud import Cloud
from ..errors import ApiError
from ..model import Task, VApp, Vm, new_id
from .markup import identity, leaves, link, reference, tag


def error(problem: ApiError, request_id: str | None = None) -> str:
    message = f"[ {request_id or new_id()} ] {problem.message}"
    return tag("Error", majorErrorCode=problem.status, message=message, minorErrorCode=problem.code)


def task(cloud: Cloud, task: Task) -> str:
    return tag(
        "Task",
        "" if task.ended else link("task:cancel", f"{cloud.href(task)}/action/cancel"),
        reference(cloud, "Owner", task.owner),
        error(task.error, task.id) if task.error else "",
        reference(cloud, "Organization", cloud.org),
        leaves(
            Progress=100 if task.status == "success" else 1, Details=task.error.message if task.error else ""
        ),
        status=task.status,
        operationName=task.name,
        operation=f"{task.name} {task.owner.name}({task.owner.id})",
        startTime=task.created,
        endTime=task.ended,
        cancelRequested=task.interrupt.is_set(),
        **identity(cloud, task) | {"name": "task"},
    )


def tasks_of(cloud: Cloud, entity: VApp | Vm) -> str:
    """An entity goes on listing its last failure, beside the task that is running."""
    running = entity.vapp.task
    listed = [entity.failed_task] if entity.failed_task else []
    if running and (running.owner is entity or entity.unfinished == 0):
        listed.append(running)
    return tag("Tasks", *(task(cloud, each) for each in listed)) if listed else ""
