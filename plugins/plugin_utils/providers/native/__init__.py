"""What native providers share: declare a schema, write the cloud calls on plain dicts, and get the rest."""

from .kinds import NativeDataSource, NativeResource
from .members import (
    between,
    blocks,
    body,
    computed,
    one_of,
    optional,
    optional_computed,
    required,
    unsupported,
)
from .records import Record, is_known, problem, to_object, to_record
from .validation import check_body

__all__ = [
    "NativeDataSource",
    "NativeResource",
    "Record",
    "between",
    "blocks",
    "body",
    "check_body",
    "computed",
    "is_known",
    "one_of",
    "optional",
    "optional_computed",
    "problem",
    "required",
    "to_object",
    "to_record",
    "unsupported",
]
