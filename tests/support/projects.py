"""Runs the engine in this process, on a folder that a test writes."""

from ansible_collections.groundwork.infra.plugins.plugin_utils.config.variables import Given
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.plan import Action, PlanOptions
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.project import Project, Settings
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import from_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.store import read_state


class Folder:
    def __init__(self, path, environment=None, **settings):
        self.path = path
        self.environment = environment or {}
        self.settings = settings

    def write(self, text, name="main.tf"):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)
        return self

    def edit(self, old, new, name="main.tf"):
        text = (self.path / name).read_text()
        assert old in text
        return self.write(text.replace(old, new), name)

    def project(self, variables=None):
        inputs = [Given(name, from_python(value)) for name, value in (variables or {}).items()]
        return Project(Settings(self.path, self.environment, inputs=inputs, **self.settings))

    def plan(self, variables=None, **options):
        project = self.project(variables)
        with project.open_state("plan") as store:
            return project.plan(store, plan_options(**options))

    def apply(self, variables=None, **options):
        project = self.project(variables)
        with project.open_state("apply") as store:
            plan = project.plan(store, plan_options(**options))
            project.apply(plan, store)
        return plan

    def destroy(self, variables=None, **options):
        return self.apply(variables, destroy=True, **options)

    @property
    def state(self):
        return read_state(self.path, environment=self.environment)

    @property
    def addresses(self):
        return sorted(map(str, self.state.objects))

    @property
    def outputs(self):
        return {name: output.value for name, output in self.state.outputs.items()}


def plan_options(destroy=False, refresh_only=False, targets=(), replace=(), refresh=True):
    return PlanOptions.checked(
        destroy=destroy, refresh_only=refresh_only, targets=targets, replace=replace, refresh=refresh
    )


def actions(plan):
    return {str(change.slot): str(change.action) for change in plan.changes if change.action != Action.NO_OP}
