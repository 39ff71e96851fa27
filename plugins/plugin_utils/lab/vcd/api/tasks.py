"""Polling and cancelling tasks."""

from ...messages import Response, Routes
from ..errors import ApiError
from ..model import Task
from ..views import tasks
from .call import Call

routes = Routes()


@routes.on("GET", "/api/task/{}")
def read(call: Call, identifier: str) -> Response:
    return call.xml(tasks.task(call.cloud, call.cloud.get(Task, identifier)), "task")


@routes.on("POST", "/api/task/{}/action/cancel")
def cancel(call: Call, identifier: str) -> Response:
    task = call.cloud.get(Task, identifier)
    if task.ended:
        raise ApiError("The task has already finished.")
    task.interrupt.set()
    return Response(204)
