"""hashicorp/template, which is archived but lives on in older configurations."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha256

from ...lang.convert import ConversionError, convert
from ...lang.diagnostics import Diagnostic, GroundworkError, error
from ...lang.expressions import render_template
from ...lang.functions.context import FunctionContext
from ...lang.syntax.files import parse_template
from ...lang.types import BOOL, STRING
from ...lang.values import unmark
from ..interface import Operation, Provider, Surroundings
from ..native import (
    NativeDataSource,
    Record,
    blocks,
    body,
    computed,
    optional,
    optional_computed,
    required,
    unsupported,
)
from .cloudinit import check_encoding, render_parts
from .framework import STRING_MAP


class TemplateFile(NativeDataSource):
    blocking = False
    schema = body(
        id=optional_computed(),
        template=optional(),
        filename=unsupported(optional(), "Use template = file(...)"),
        vars=optional(STRING_MAP),
        rendered=computed(),
    )

    def __init__(self, surroundings: Surroundings) -> None:
        self._context = FunctionContext(surroundings.folder, surroundings.environment, False, "")

    def read_record(self, config: Record, operation: Operation) -> Record:
        variables = {name: value for name, value in (config["vars"] or {}).items() if value is not None}
        try:
            template = parse_template(config["template"] or "", "<template_file>")
            rendered, _ = unmark(convert(render_template(template, variables, self._context), STRING))
        except (GroundworkError, ConversionError) as problem:
            raise error("Failed to render the template", str(problem), attribute=("template",)) from None
        if not isinstance(rendered, str):
            raise error("Failed to render the template", "Its result is null.", attribute=("template",))
        return {"id": sha256(rendered.encode()).hexdigest(), "rendered": rendered}


class TemplateCloudinitConfig(NativeDataSource):
    blocking = False
    schema = body(
        id=optional_computed(),
        gzip=optional(BOOL, True),
        base64_encode=optional(BOOL, True),
        rendered=computed(),
        part=blocks(
            body(content=required(), content_type=optional(), filename=optional(), merge_type=optional()),
            min_items=1,
        ),
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return check_encoding(config)

    def read_record(self, config: Record, operation: Operation) -> Record:
        # The older SDK stores "" for what a block leaves out.
        parts = [{name: value or "" for name, value in part.items()} for part in config["part"]]
        return render_parts(config) | {"part": parts}


class TemplateProvider(Provider):
    version = "2.2.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.data_sources = {
            "template_cloudinit_config": TemplateCloudinitConfig(),
            "template_file": TemplateFile(surroundings),
        }
