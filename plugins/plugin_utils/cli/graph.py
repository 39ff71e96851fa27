"""graph."""

from __future__ import annotations

from ..engine.plan import Mode, PlanOptions
from ..lang.diagnostics import error
from ..report.graph import dot, mermaid, svg
from ..report.graph.picture import Picture, configuration_picture, plan_picture
from .flags import Arguments, Flag
from .init import require_init
from .invocation import Invocation
from .options import LOCK_FLAGS, VARIABLE_FLAGS, open_project

_FORMATS = {"dot": dot.render, "mermaid": mermaid.render, "svg": svg.render}
_PLANS = {
    "plan": PlanOptions(),
    "apply": PlanOptions(),
    "plan-destroy": PlanOptions(Mode.DESTROY),
    "plan-refresh-only": PlanOptions(Mode.REFRESH_ONLY),
}
_FLAGS = {
    **LOCK_FLAGS,
    **VARIABLE_FLAGS,
    "format": Flag("dot, mermaid or svg", "FORMAT"),
    "type": Flag(f"Make a plan and draw it: {', '.join(_PLANS)}", "TYPE"),
    "plan": Flag("Draw this saved plan", "PATH"),
    "refresh": Flag("With -type and =false, do not check the state against the cloud"),
    "draw-cycles": Flag("Accepted; a cycle is an error that lists its members"),
}


def graph(invocation: Invocation) -> int:
    arguments = invocation.parse(_FLAGS)
    for name, choices in (("format", _FORMATS.keys()), ("type", _PLANS.keys())):
        if (given := arguments.text(name)) is not None and given not in choices:
            raise error("Invalid option", f"-{name} is one of {', '.join(choices)}, not {given!r}.")
    invocation.say(_FORMATS[arguments.text("format") or "dot"](_picture(invocation, arguments)))
    return 0


def _picture(invocation: Invocation, arguments: Arguments) -> Picture:
    # A question would end up in the picture.
    invocation.may_ask = False
    project = open_project(invocation, arguments)
    if saved := arguments.text("plan"):
        from ..engine.plan_file import load_plan

        plan = load_plan(invocation.folder / saved, invocation.folder)
        return plan_picture(plan, project.program(plan.configuration))
    require_init(project)
    if not (kind := arguments.text("type")):
        return configuration_picture(project.program())
    with project.open_state("OperationTypePlan") as store:
        options = _PLANS[kind]._replace(refresh=arguments.switch("refresh", True))
        return plan_picture(project.plan(store, options), project.program())
