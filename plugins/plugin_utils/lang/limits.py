"""The limits on input. Anything past one is refused with an error that names it."""

from .diagnostics import GroundworkError, Span, error

# One configuration, variables or template file.
MAX_SOURCE_BYTES = 16 * 1024 * 1024

# Blocks, brackets and templates inside one another, and likewise expressions and values. A chain such
# as `a + b + c`, `a.b.c` or `a ? b : c ? d : e` is one level however long it is.
MAX_NESTING = 128

# A number other than zero lies between ten to this power and its inverse.
MAX_EXPONENT = 4000

# The longest text that a template or a function builds by repetition, and the longest file that it reads.
MAX_TEXT = 64 * 1024 * 1024

# The values inside one value, were it written out, and likewise the items that the loops of one expression
# visit. Text counts as one more for every `TEXT_PER_VALUE` characters.
MAX_VALUES = 10_000_000
TEXT_PER_VALUE = 64


def too_large(span: Span) -> GroundworkError:
    detail = (
        f"An expression may build or visit at most {MAX_VALUES:,} values, and {TEXT_PER_VALUE} characters"
        f" count as one. A string may have at most {MAX_TEXT:,} characters."
    )
    return error("Value is too large", detail, span)


def too_deep(span: Span) -> GroundworkError:
    return error("Nesting is too deep", f"At most {MAX_NESTING} levels may lie inside one another.", span)
