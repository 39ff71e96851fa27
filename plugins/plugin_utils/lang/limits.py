"""The limits on input. Anything past one is refused with an error that names it."""

from .diagnostics import GroundworkError, Span, error

# One configuration, variables or template file.
MAX_SOURCE_BYTES = 16 * 1024 * 1024

# Blocks, brackets and templates inside one another, and likewise expressions. A chain such as
# `a + b + c`, `a.b.c` or `a ? b : c ? d : e` is one level however long it is.
MAX_NESTING = 128

# A number other than zero lies between ten to this power and its inverse.
MAX_EXPONENT = 4000


def too_deep(span: Span) -> GroundworkError:
    return error("Nesting is too deep", f"At most {MAX_NESTING} levels may lie inside one another.", span)
