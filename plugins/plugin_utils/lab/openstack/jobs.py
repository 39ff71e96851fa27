"""What the cloud does after it has answered. The jobs of one object run in the order of their requests."""

import logging
import random
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from ..faults import Faults
from .errors import ApiError

Latency = float | tuple[float, float]

logger = logging.getLogger(__name__)


@dataclass
class Job:
    subject: str
    work: Callable[[], object]
    fail: Callable[[str], object]
    seconds: float = 0.0
    failure: str | None = None
    hurried: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)


class Jobs:
    """`work` and `fail` run with the cloud's lock held, which every method but `wait` also needs."""

    def __init__(self, lock: threading.Lock, faults: Faults, chance: random.Random, threaded: bool) -> None:
        self.seconds: Latency = 0.0
        self._lock, self._faults, self._chance, self._threaded = lock, faults, chance, threaded
        self._new: list[Job] = []
        self._queues: dict[str, list[Job]] = {}

    def add(
        self,
        operation: str,
        subject: str,
        name: str,
        work: Callable[[], object],
        fail: Callable[[str], object],
    ) -> None:
        """A task, which takes the cloud's time and can be struck by a fault. `subject` is an ID."""
        delay, fault = self._faults.take_task_faults(operation, (subject, name))
        delay += self._chance.uniform(*self.seconds) if isinstance(self.seconds, tuple) else self.seconds
        self._new.append(Job(subject, work, fail, delay, fault.message if fault else None))

    def add_chore(self, subject: str, work: Callable[[], object]) -> Job:
        """Work on the host that the API knows nothing of."""
        self._new.append(job := Job(subject, work, logger.error))
        return job

    def start_new(self) -> None:
        """Called once the answer is written, which therefore shows the state before the jobs."""
        while self._new:
            job = self._new.pop(0)
            if job.seconds or self._threaded or job.subject in self._queues:
                queue = self._queues.setdefault(job.subject, [])
                earlier = queue[-1] if queue else None
                queue.append(job)
                threading.Thread(target=self._run, args=(job, earlier), name="lab-task", daemon=True).start()
            else:
                _perform(job)

    def hurry(self, subject: str | None = None) -> None:
        """Cuts short the time that one object's jobs take, or all."""
        for key, queue in self._queues.items():
            if subject in (None, key):
                for job in queue:
                    job.hurried.set()

    def wait(self) -> None:
        while True:
            with self._lock:
                last = [queue[-1] for queue in self._queues.values()]
            if not last:
                return
            for job in last:
                job.done.wait()

    def _run(self, job: Job, earlier: Job | None) -> None:
        if earlier:
            earlier.done.wait()
        job.hurried.wait(job.seconds)
        with self._lock:
            _perform(job)
            del self._queues[job.subject][0]
            if not self._queues[job.subject]:
                del self._queues[job.subject]
            self.start_new()


def _perform(job: Job) -> None:
    try:
        if job.failure is None:
            job.work()
        else:
            job.fail(job.failure)
    except ApiError as refusal:
        job.fail(refusal.message)
    except Exception as problem:
        logger.exception("A task of %s failed", job.subject)
        job.fail(f"The operation failed on the host: {problem}")
    finally:
        job.done.set()
