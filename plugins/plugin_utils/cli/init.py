"""init and validate."""

from __future__ import annotations

from ..config.backend import read_backend_file
from ..engine.project import Project
from ..lang import codec
from ..lang.diagnostics import Diagnostic, GroundworkError, error
from ..state.store import explained
from .flags import Flag
from .invocation import Invocation
from .options import LOCK_FLAGS, VARIABLE_FLAGS, open_project

_INIT_FLAGS = {
    **{name: flag for name, flag in LOCK_FLAGS.items() if name != "state"},
    **VARIABLE_FLAGS,
    "backend": Flag("With =false, leave the backend alone"),
    "backend-config": Flag("A backend setting, or a file of them; may be repeated", "KEY=VALUE|PATH"),
    "reconfigure": Flag("Use a changed backend, and leave the state where it was"),
    "migrate-state": Flag("Use a changed backend, and copy the state to it"),
    "force-copy": Flag("The same as -migrate-state"),
    "upgrade": Flag("Accepted; the built-in providers have one version each"),
    "get": Flag("Accepted; local modules need no fetching"),
    "lockfile": Flag("Accepted; the lock file is never written", "MODE"),
    "plugin-dir": Flag("Accepted; the built-in providers need no binaries", "PATH"),
}


def init(invocation: Invocation) -> int:
    arguments = invocation.parse(_INIT_FLAGS)
    project = open_project(invocation, arguments)
    if not project.files.configuration_names("."):
        invocation.say("Initialized an empty folder. Add .tf files to begin.")
        return 0
    providers = project.check_providers()
    overrides: dict[str, object] = {}
    for given in arguments.all("backend-config"):
        key, equals, value = given.partition("=")
        overrides |= {key: value} if equals else read_backend_file(invocation.folder, given)
    with explained("initialise the folder"):
        if arguments.switch("backend", True):
            migrate = arguments.switch("migrate-state") or arguments.switch("force-copy")
            project.location.initialise(
                overrides,
                reconfigure=arguments.switch("reconfigure"),
                migrate=migrate,
                lock_timeout=project.settings.lock_timeout if project.settings.lock else None,
            )
        project.record_init()
    for source, version in providers.items():
        invocation.say(
            f"- {source.partition('/')[2]} is built in{f', standing in for {version}' if version else ''}"
        )
    invocation.say("Groundwork has been successfully initialized!")
    return 0


def get(invocation: Invocation) -> int:
    project = open_project(invocation, invocation.parse({"update": Flag("Accepted; nothing is fetched")}))
    with explained("initialise the folder"):
        project.record_init()
    return 0


def require_init(project: Project) -> None:
    """Where Terraform needs it, so that a script that works here works there too."""
    if project.needs_init():
        detail = 'The configuration has modules or providers that are new here. Run "groundwork init".'
        raise error("The folder is not initialized", detail)


def validate(invocation: Invocation) -> int:
    arguments = invocation.parse(
        {"json": Flag("Print the result as JSON"), "no-tests": Flag(""), "test-directory": Flag("", "PATH")}
    )
    project = open_project(invocation, arguments)
    found: list[Diagnostic] = []
    try:
        if project.files.configuration_names("."):
            require_init(project)
            found = project.validate()
    except GroundworkError as problem:
        found = list(problem.diagnostics)
    valid = all(diagnostic.warning for diagnostic in found)
    if arguments.switch("json"):
        from ..report.diagnostics import diagnostics_json

        invocation.say(codec.dumps(diagnostics_json(found, invocation.sources), indent=2))
    else:
        invocation.report(found)
        if valid:
            invocation.say("Success! The configuration is valid.")
    return 0 if valid else 1
