"""show and providers."""

from __future__ import annotations

from collections.abc import Iterator

from ..config.addresses import ModulePath
from ..config.model import Configuration
from ..config.providers import ProviderAddress, source_of
from ..lang import codec
from ..report.style import harmless
from ..state.format import decode_state
from ..state.model import State
from ..state.store import explained, read_state
from .flags import Flag
from .invocation import Invocation
from .options import VARIABLE_FLAGS, open_project


def show(invocation: Invocation) -> int:
    arguments = invocation.parse(
        {"json": Flag("Print JSON, sensitive values included")}, "[PLAN|STATE]", most=1
    )
    as_json = arguments.switch("json")
    if not arguments.positional:
        return _show_state(
            invocation, read_state(invocation.folder, environment=invocation.environment), as_json
        )
    name = arguments.positional[0]
    with explained("read the plan or state"):
        content = (invocation.folder / name).read_bytes()
    if not content.startswith(b"PK") and b'"groundwork_plan"' not in content[:100]:
        return _show_state(invocation, decode_state(content, name), as_json)
    from ..engine.plan_file import load_plan
    from ..report.plan_json import plan_document
    from ..report.plan_text import render_plan

    plan = load_plan(invocation.folder / name, invocation.folder)
    if as_json:
        program = open_project(invocation, arguments).program(plan.configuration)
        invocation.say(codec.dumps(plan_document(plan, program)))
    else:
        invocation.say(render_plan(plan, invocation.secrets, color=invocation.color))
    return 0


def _show_state(invocation: Invocation, state: State, as_json: bool) -> int:
    from ..report.plan_json import state_document
    from ..report.stored import render_state

    if as_json:
        invocation.say(codec.dumps(state_document(state)))
    else:
        invocation.say(render_state(state, invocation.secrets, color=invocation.color))
    return 0


def providers(invocation: Invocation) -> int:
    project = open_project(invocation, invocation.parse(VARIABLE_FLAGS))
    lines = ["Providers required by configuration:", ".", *_tree(project.configuration, ())]
    stored = read_state(invocation.folder, environment=invocation.environment).objects.values()
    if sources := {ProviderAddress.parse(text).source for text in {item.provider for item in stored}}:
        lines += [
            "",
            "Providers required by state:",
            *(f"    provider[{source}]" for source in sorted(sources)),
        ]
    invocation.say(harmless("\n".join(lines)))
    return 0


def _tree(configuration: Configuration, path: ModulePath) -> Iterator[str]:
    module = configuration.modules[path]
    names = [*(name.name for name in module.providers), *(r.provider.name for r in module.resources.values())]
    versions = {source_of(module, name): "" for name in names}
    versions |= {source_of(module, name): required.version for name, required in module.requirements.items()}
    branches = [[f"provider[{source}] {version}".rstrip()] for source, version in sorted(versions.items())]
    branches += [[f"module.{name}", *_tree(configuration, (*path, name))] for name in sorted(module.calls)]
    for number, (title, *below) in enumerate(branches, 1):
        last = number == len(branches)
        yield f"{'└──' if last else '├──'} {title}"
        yield from (f"{' ' if last else '│'}   {line}" for line in below)
