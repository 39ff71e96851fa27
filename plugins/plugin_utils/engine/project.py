"""A folder of configuration with its state: the way into the engine for the command and for Ansible."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..config.files import Files
from ..config.loader import load_configuration
from ..config.model import Configuration, Variable
from ..config.settings import BUILTIN_SOURCE
from ..config.variables import Input, collect_values, fit, settle_values
from ..lang.codec import from_json, type_from_json
from ..lang.diagnostics import Diagnostic, error
from ..lang.values import SENSITIVE, Value, mark, same
from ..providers.interface import Surroundings
from ..state.awx import require_lasting
from ..state.location import Location
from ..state.remote import read_outputs
from ..state.store import Store, explained, locked
from .applying.applier import apply_plan
from .initialised import initialised, record_initialised
from .observer import Observer
from .plan import Plan, PlanOptions
from .planning.planner import fill_plan
from .program.program import Program
from .program.requirements import check_providers
from .validation import validate
from .walk.walk import Runtime


@dataclass
class Settings:
    # Absolute.
    folder: Path
    environment: Mapping[str, str]
    workspace: str | None = None
    state_file: Path | None = None
    # Later ones win.
    inputs: Sequence[Input] = ()
    # Asked for the text of each required variable that has no value.
    ask: Callable[[Variable], str | None] | None = None
    lock: bool = True
    lock_timeout: float = 0
    parallelism: int | None = None
    # `path.cwd`, when it is not the folder.
    started_in: Path | None = None
    observer: Observer = field(default_factory=Observer)
    # Shown values that may hold secrets before anything is said about them, so that it can redact by value.
    learn_secret: Callable[[Value], None] = lambda value: None
    # They complete the backend block.
    backend: Mapping[str, object] = field(default_factory=dict)


class Project:
    """Use: `with project.open_state(...) as store: project.apply(project.plan(store, options), store)`."""

    def __init__(self, settings: Settings) -> None:
        if settings.parallelism is not None and settings.parallelism < 1:
            raise error("Invalid parallelism", "It must be at least 1.")
        self.settings = settings
        with explained("read the project"):
            self.location = Location(
                settings.folder,
                settings.environment,
                settings.workspace,
                settings.state_file,
                settings.backend,
            )
        # What has been read so far, for showing the source of an error.
        self.files = Files(settings.folder)
        self.runtime = Runtime(
            Surroundings(settings.folder, settings.environment, self._remote_outputs),
            self.location.workspace,
            str(settings.started_in or settings.folder),
            settings.observer,
            settings.learn_secret,
            parallelism=settings.parallelism,
        )
        self._program: Program | None = None

    def _remote_outputs(
        self, backend: str, config: Mapping[str, object], workspace: str
    ) -> dict[str, Value] | None:
        """As in Terraform, a sensitive output arrives unmarked. It is still hidden by its value."""
        stored = read_outputs(backend, config, workspace, self.settings.folder, self.settings.environment)
        if stored is None:
            return None
        values = {
            name: from_json(output.value, type_from_json(output.type)) for name, output in stored.items()
        }
        for name, value in values.items():
            if stored[name].sensitive:
                self.settings.learn_secret(mark(value, SENSITIVE))
        return values

    @cached_property
    def configuration(self) -> Configuration:
        return load_configuration(self.files)

    def program(self, configuration: Configuration | None = None) -> Program:
        configuration = configuration or self.configuration
        if self._program is None or self._program.configuration is not configuration:
            self._program = Program(configuration, self.runtime.surroundings)
        return self._program

    def check_providers(self) -> dict[str, str]:
        """The version of each provider in use, by source. One that is missing or does not fit is an error."""
        return check_providers(self.configuration)

    def needs_init(self) -> bool:
        """Whether there is a provider or module that `init`, ours or Terraform's, has not seen here."""
        return not self._to_initialise() <= initialised(self.location)

    def record_init(self) -> None:
        record_initialised(self.location, self._to_initialise())

    def _to_initialise(self) -> set[str]:
        modules = {".".join(path) for path in self.configuration.modules if path}
        return modules | self.check_providers().keys() - {BUILTIN_SOURCE}

    def validate(self) -> list[Diagnostic]:
        """Raises the errors, and returns the warnings."""
        return validate(self.program(), self.runtime, _now())

    def variables(self, warnings: list[Diagnostic]) -> dict[str, Value]:
        root, settings = self.configuration.root, self.settings
        given = collect_values(root, settings.folder, settings.environment, settings.inputs, warnings)
        values = settle_values(root, given, settings.ask)
        for value in values.values():
            settings.learn_secret(value)
        return values

    @contextmanager
    def open_state(self, operation: str) -> Iterator[Store]:
        """The state, locked until the block ends."""
        with explained("read the project"):
            storage = self.location.storage()
        settings = self.settings
        with (
            locked(storage, operation, settings.lock_timeout, settings.environment)
            if settings.lock
            else nullcontext()
        ):
            yield Store(storage, settings.folder)

    def plan(self, store: Store, options: PlanOptions) -> Plan:
        """Changes nothing, in the cloud or in the stored state."""
        warnings: list[Diagnostic] = []
        variables = self.variables(warnings)
        warnings += self.validate()
        workspace, state = self.location.workspace, store.state.copy()
        plan = Plan(
            options,
            self.configuration,
            variables,
            _now(),
            store.fingerprint,
            workspace,
            state,
            warnings=warnings,
        )
        with self.runtime.interrupts.on_signals():
            fill_plan(plan, self.program(), self.runtime)
        return plan

    def apply(self, plan: Plan, store: Store) -> list[Diagnostic]:
        """Returns the warnings. The new state is `store.state`, also after an error."""
        require_lasting(store.storage, self.settings.environment)
        with self.runtime.interrupts.on_signals():
            return apply_plan(plan, self.program(plan.configuration), self.runtime, store)

    def resume(self, plan: Plan, store: Store) -> None:
        """Make a saved plan ready to apply: it needs its ephemeral variables again, and allows no others."""
        if plan.workspace != self.location.workspace:
            detail = f'It was made in workspace "{plan.workspace}", and this is "{self.location.workspace}".'
            raise error("Saved plan is for another workspace", detail)
        if plan.fingerprint != store.fingerprint:
            raise error("Saved plan is stale", "The state has changed since the plan was made. Plan again.")
        root, settings = plan.configuration.root, self.settings
        self.files.sources.update(plan.configuration.sources)
        given = collect_values(root, settings.folder, settings.environment, settings.inputs, [])
        explicit = collect_values(root, settings.folder, {}, settings.inputs, [], automatic=False)
        for name, variable in root.variables.items():
            item = given.get(name)
            if name in plan.unsaved_variables and item is None:
                detail = f'The plan was made with a value of the ephemeral "{name}". Give it again.'
                raise error("No value for required variable", detail, variable.span)
            if variable.ephemeral:
                plan.variables[name] = fit(variable, item.value if item else None, None)
                settings.learn_secret(plan.variables[name])
            elif name in explicit and not same(
                fit(variable, explicit[name].value, None), plan.variables[name]
            ):
                detail = f'The plan was made with another value of "{name}", and is applied as it was made.'
                raise error("Can't change variable when applying a saved plan", detail)


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
