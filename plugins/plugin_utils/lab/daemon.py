"""The process that serves a lab's APIs. `control` starts it; it returns once they are listening."""

import json
import logging
import os
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

from .home import Home, Record, is_still_at
from .nodes import ContainerHypervisor
from .openstack import OpenStackSimulator
from .vcd import VcdSimulator

_HOME_CHECK_SECONDS = 1.0


def serve(home: Home, record: Record, lock: int) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    shortest, longest = record.task_seconds
    hypervisor = ContainerHypervisor(home.path) if record.nodes else None
    vcd = VcdSimulator((shortest, longest), seed=None, hypervisor=hypervisor, log_requests=False)
    openstack = OpenStackSimulator((shortest, longest), seed=None, hypervisor=hypervisor, log_requests=False)
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    if daemon := os.fork():
        os.write(lock, f"{daemon}\n".encode())
        home.write_record(replace(record, environment=vcd.environment | openstack.environment))
        return
    with vcd, openstack:
        # With its home deleted, no command could find this process again.
        while not stopping.wait(_HOME_CHECK_SECONDS) and is_still_at(lock, home.daemon_lock):
            pass


if __name__ == "__main__":
    serve(Home(Path(sys.argv[1])), Record(**json.loads(sys.argv[2])), int(sys.argv[3]))
