"""The `configuration` part of a JSON plan: blocks, with each expression's constant value or references."""

from __future__ import annotations

from collections.abc import Iterable

from ..config.addresses import ModulePath, key_text, module_text, unkeyed
from ..config.layers import Layers
from ..config.model import Repetition, Variable
from ..config.providers import ProviderAddress, find_block, source_of
from ..engine.program.nodes import ResourceNode
from ..engine.program.program import Program
from ..lang import codec
from ..lang.convert import ConversionError
from ..lang.diagnostics import GroundworkError
from ..lang.expressions import Expression, Reference
from ..lang.scope import evaluate_constant
from ..lang.static import Attr
from ..providers.schema import Body
from ..state.model import Json


def configuration_document(program: Program) -> dict[str, Json]:
    return filled(provider_config=_providers(program)) | {"root_module": _module(program, ())}


def filled(**fields: Json) -> dict[str, Json]:
    """Terraform leaves out a field that is empty."""
    return {name: value for name, value in fields.items() if value}


def _providers(program: Program) -> dict[str, Json]:
    addresses = {node.provider for node in program.resources.values()}
    root = program.configuration.root
    addresses |= {ProviderAddress((), source_of(root, name.name), name.alias) for name in root.providers}
    addresses |= {ProviderAddress((), source_of(root, name)) for name in root.requirements}
    found = {}
    for address in addresses:
        module, name = program.configuration.modules[address.module], _local_name(program, address)
        block, required = find_block(module, address.source, address.alias), module.requirements.get(name)
        found[_provider_key(program, address)] = filled(
            name=name,
            full_name=address.source,
            alias=address.alias,
            version_constraint=required and required.version,
            module_address=module_text(unkeyed(address.module)),
            expressions=block and _body(block.body, program.unconfigured(address.source).schema),
        )
    return dict(sorted(found.items()))


def _local_name(program: Program, address: ProviderAddress) -> str:
    module = program.configuration.modules[address.module]
    names = (name for name in module.requirements if source_of(module, name) == address.source)
    return next(names, address.source.rpartition("/")[2])


def _provider_key(program: Program, address: ProviderAddress) -> str:
    name = ".".join(filter(None, (_local_name(program, address), address.alias)))
    return f"{module_text(unkeyed(address.module))}:{name}" if address.module else name


def _module(program: Program, path: ModulePath) -> dict[str, Json]:
    module, nodes = program.configuration.modules[path], program.modules[path].nodes.values()
    resources = [_resource(program, node) for node in nodes if isinstance(node, ResourceNode)]
    return filled(
        outputs={
            name: filled(sensitive=output.sensitive, depends_on=_depends_on(output.depends_on))
            | {"expression": _expression(output.value)}
            for name, output in sorted(module.outputs.items())
        },
        resources=sorted(resources, key=lambda item: (item["mode"] != "managed", item["address"])),
        module_calls={
            name: filled(
                source=call.source,
                expressions={key: _expression(item) for key, item in sorted(call.arguments.items())},
                depends_on=_depends_on(call.depends_on),
            )
            | _repetition(call.repetition)
            | {"module": _module(program, (*path, name))}
            for name, call in sorted(module.calls.items())
        },
        variables={name: _variable(variable) for name, variable in sorted(module.variables.items())},
    )


def _variable(variable: Variable) -> dict[str, Json]:
    default = {} if variable.default is None else {"default": codec.to_json(variable.default)}
    return default | filled(description=variable.description, sensitive=variable.sensitive)


def _resource(program: Program, node: ResourceNode) -> dict[str, Json]:
    block = node.block
    provisioners = [
        filled(type=step.block.type, expressions=_body(step.block.body, step.provisioner.schema))
        for step in node.provisioners
    ]
    return filled(
        address=".".join(block.names),
        mode=block.mode,
        type=block.type,
        name=block.name,
        provider_config_key=_provider_key(program, node.provider),
        provisioners=provisioners,
        expressions=_body(block.body, node.kind.schema),
        depends_on=_depends_on(block.depends_on),
    ) | {"schema_version": node.kind.schema_version, **_repetition(block.repetition)}


def _repetition(repetition: Repetition) -> dict[str, Json]:
    given = {"count_expression": repetition.count, "for_each_expression": repetition.for_each}
    return {name: found for name, item in given.items() if item and (found := _expression(item))}


def _body(layers: Layers, schema: Body) -> dict[str, Json]:
    """Dynamic blocks are left out, as Terraform does."""
    content = layers.content({"dynamic": 1, **dict.fromkeys(schema.blocks, 0)})
    found: dict[str, Json] = {
        name: _expression(Expression(item.expression)) for name, item in sorted(content.attributes.items())
    }
    for name, nested in schema.blocks.items():
        if bodies := [_body(Layers.of(block), nested.body) for block in content.of_type(name)]:
            found[name] = bodies[0] if nested.nesting == "single" else bodies
    return found


def _expression(expression: Expression) -> dict[str, Json]:
    if expression.references:
        ordered = sorted(expression.references, key=lambda reference: reference.span)
        return {"references": [text for reference in ordered for text in _prefixes(reference)]}
    try:
        return {"constant_value": codec.to_json(evaluate_constant(expression.node))}
    except (GroundworkError, ConversionError):
        # It calls a function.
        return {}


def _prefixes(reference: Reference) -> list[str]:
    """The reference, and each shorter one down to the thing that it names."""
    texts = [".".join(reference.names)]
    for step in reference.steps:
        texts.append(texts[-1] + (f".{step.name}" if isinstance(step, Attr) else key_text(step.key)))
    names_instance = (
        reference.names[0] == "module" and reference.steps and not isinstance(reference.steps[0], Attr)
    )
    return texts[: 0 if names_instance and len(texts) > 2 else None : -1]


def _depends_on(references: Iterable[Reference]) -> list[str]:
    return [_prefixes(reference)[0] for reference in references]
