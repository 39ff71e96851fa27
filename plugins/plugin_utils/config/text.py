"""Text that comes from the system: arguments, the environment and file names."""


def is_utf8(text: str) -> bool:
    """Python hands over other bytes as lone surrogates, which cannot be written out."""
    return text.encode(errors="replace").decode() == text
