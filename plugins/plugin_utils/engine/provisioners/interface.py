"""What the engine asks of a provisioner."""

from __future__ import annotations

from collections.abc import Iterable

from ...lang.diagnostics import Diagnostic
from ...lang.values import Object
from ...providers.interface import Operation, Surroundings
from ...providers.schema import Body


class Provisioner:
    schema: Body
    needs_connection = False

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        """Check arguments that may hold unknown values."""
        return ()

    def validate_connection(self, connection: Object) -> Iterable[Diagnostic]:
        """Likewise. Ask before the create, which a refusal afterwards would leave tainted."""
        return ()

    def run(
        self, config: Object, connection: Object | None, surroundings: Surroundings, operation: Operation
    ) -> None:
        """Runs on a worker thread, with known, unmarked values, and raises a `GroundworkError` if it fails.

        Each line of output goes to `operation.note`, which drops it when the arguments are sensitive.
        """
        raise NotImplementedError
