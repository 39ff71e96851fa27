"""Base64, URL and character encodings."""

from __future__ import annotations

import re
from base64 import b64decode, b64encode

from ..text import quote
from ..types import STRING
from .function import FunctionError, function, strings

_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")


def from_base64(text: str) -> bytes | None:
    """Nothing unless the text is padded, standard Base64. Line breaks are ignored."""
    text = text.replace("\r", "").replace("\n", "")
    return b64decode(text) if len(text) % 4 == 0 and _BASE64.fullmatch(text) else None


@function("base64encode", *strings("str"), returns=STRING)
def base64encode(text: str) -> str:
    return b64encode(text.encode()).decode()


@function("base64decode", *strings("str"), returns=STRING)
def base64decode(text: str) -> str:
    data = from_base64(text)
    if data is None:
        raise FunctionError("failed to decode base64 data {}", None, quote(text))
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise FunctionError("the result of decoding the provided string is not valid UTF-8") from None


@function("base64gzip", *strings("str"), returns=STRING)
def base64gzip(text: str) -> str:
    from .deflate import gzip

    return b64encode(gzip(text.encode())).decode()


@function("urlencode", *strings("str"), returns=STRING)
def urlencode(text: str) -> str:
    from urllib.parse import quote_plus

    return quote_plus(text)


@function("textencodebase64", *strings("string", "encoding"), returns=STRING)
def textencodebase64(text: str, encoding: str) -> str:
    from .charsets import encode

    try:
        return b64encode(encode(text, encoding)).decode()
    except UnicodeError:
        message = "the given string contains characters that cannot be represented in {}"
        raise FunctionError(message, 0, encoding) from None


@function("textdecodebase64", *strings("source", "encoding"), returns=STRING)
def textdecodebase64(source: str, encoding: str) -> str:
    from .charsets import decode

    data = from_base64(source)
    if data is None:
        raise FunctionError("the given value is not valid base64", 0)
    text = decode(data, encoding)
    if "\ufffd" in text:
        raise FunctionError("the given string contains symbols that are not defined for {}", 0, encoding)
    return text
