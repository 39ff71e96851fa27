"""`groundwork lab`: a local cloud to try things on."""

import argparse
import json
import math
import shlex
import sys

from ..lab import control, nodes
from ..lab.home import Home, Record
from ..lab.nodes.layout import Lab
from ..lang.diagnostics import GroundworkError, error

_DECLINED = "--no-nodes was given"
# Left over from a real cloud, these would win over the lab's variables, or send the lab its secrets.
_OVERRIDING = (
    "OS_CLOUD",
    "OS_AUTH_TYPE",
    "OS_TOKEN",
    "OS_AUTH_TOKEN",
    "OS_USER_ID",
    "OS_PROJECT_ID",
    "OS_TENANT_ID",
    "OS_TENANT_NAME",
    "OS_USER_DOMAIN_ID",
    "OS_PROJECT_DOMAIN_ID",
    "OS_APPLICATION_CREDENTIAL_ID",
    "OS_APPLICATION_CREDENTIAL_NAME",
    "OS_APPLICATION_CREDENTIAL_SECRET",
)


def run(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        return int(options.command(Home.from_environment(), options))
    except (GroundworkError, OSError) as problem:
        print(f"Error: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="groundwork lab",
        description="Run a simulated VMware Cloud Director and OpenStack on loopback.",
        epilog="GROUNDWORK_LAB_HOME names the lab's folder. Each folder is a lab of its own.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    up = commands.add_parser("up", help="start the lab in the background, unless it is running")
    up.add_argument(
        "--no-nodes", action="store_true", help="let machines exist in the API only; needs no root"
    )
    up.add_argument(
        "--task-seconds",
        type=_seconds,
        metavar="S",
        help="how long each of the cloud's tasks takes: a number, or a range such as 0.5:2 (default: 0)",
    )
    up.set_defaults(command=_up)
    env = commands.add_parser("env", help="print the variables that point a provider at the lab")
    env.add_argument("--json", action="store_true", help="print them as JSON, with the ways into the nodes")
    env.set_defaults(command=_env)
    commands.add_parser("status", help="say whether the lab is running").set_defaults(command=_status)
    commands.add_parser("down", help="remove the lab with its machines and disks").set_defaults(command=_down)
    return parser


def _seconds(text: str) -> list[float]:
    try:
        bounds = [float(part) for part in text.split(":")]
    except ValueError:
        bounds = [math.nan]
    if len(bounds) > 2 or not 0 <= bounds[0] <= bounds[-1] <= 3600:
        raise argparse.ArgumentTypeError(
            f'"{text}" is not a number of seconds from 0 to 3600, or a range LOW:HIGH'
        )
    return [bounds[0], bounds[-1]]


def _say(line: str) -> None:
    # One write, because two threads report progress.
    print(f"{line}\n", end="", flush=True)


def _up(home: Home, options: argparse.Namespace) -> int:
    wanted = Record(
        options.task_seconds or [0.0, 0.0], _DECLINED if options.no_nodes else nodes.why_unavailable()
    )
    record, started = control.up(home, wanted, _say)
    _describe(home, record, "up" if started else "already running")
    if record.nodes != wanted.nodes or options.task_seconds not in (None, record.task_seconds):
        _say("It keeps the settings that it started with. To change them, run `groundwork lab down` first.")
    _say('To use it: eval "$(groundwork lab env)"')
    return 0


def _describe(home: Home, record: Record, state: str) -> None:
    _say(f"The lab is {state} at {record.environment['VCD_URL']}, with its home in {home.path}")
    if url := record.environment.get("OS_AUTH_URL"):
        _say(f"Its OpenStack is at {url}")
    if record.nodes:
        ssh_config = shlex.quote(str(Lab(home.path).ssh_config))
        _say(f"Powered-on machines are nodes: ssh -F {ssh_config} root@ADDRESS")
    else:
        _say(f"Machines exist in the API only, with nothing to log in to: {record.nodes_unavailable}.")


def _env(home: Home, options: argparse.Namespace) -> int:
    record = control.running(home)
    if record is None:
        raise error(f"No lab is running in {home.path}", "Start one with `groundwork lab up`.")
    if not options.json:
        _say(f"unset {' '.join(_OVERRIDING)}")
        for name, value in record.environment.items():
            _say(f"export {name}={shlex.quote(value)}")
        return 0
    layout = Lab(home.path)
    facts = {
        "environment": record.environment,
        "home": str(home.path),
        "nodes": record.nodes,
        "nodes_unavailable": record.nodes_unavailable,
        "ssh_config": str(layout.ssh_config) if record.nodes else None,
        "in_network": str(layout.in_network) if record.nodes else None,
        "bundle": record.bundle,
    }
    _say(json.dumps(facts, indent=2))
    return 0


def _status(home: Home, _: argparse.Namespace) -> int:
    if record := control.running(home):
        _describe(home, record, "running")
        return 0
    _say(f"No lab is running in {home.path}")
    if home.is_lab:
        _say("One is still starting there, or has crashed. Both `up` and `down` clear up after a crash.")
    return 1


def _down(home: Home, _: argparse.Namespace) -> int:
    _say(f"Removed the lab in {home.path}" if control.down(home) else f"There is no lab in {home.path}")
    return 0
