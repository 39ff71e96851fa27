"""Address arithmetic on IPv4 and IPv6 prefixes."""

from __future__ import annotations

import re
from functools import lru_cache
from socket import AF_INET6, inet_ntoa, inet_pton
from typing import NamedTuple

from ..numbers import Number
from ..text import quote
from ..types import NUMBER, STRING, ListType
from ..values import List, Value
from .function import FunctionError, Parameter, function, whole

_PREFIX = Parameter("prefix", STRING)
_NEW_BITS = Parameter("newbits", NUMBER)
# Leading zeros are allowed everywhere, and never mean octal.
_CIDR = re.compile(r"([0-9A-Fa-f:.]+)/0*([0-9]{1,3})")
_DOTTED = re.compile(r"(.*:)?" + r"\.".join([r"0*([0-9]{1,3})"] * 4))
_GROUP_PADDING = re.compile(r"\b0+\B")
_ZERO_GROUPS = re.compile(r"(?:^|:)0(?::0)+(?::|$)")


class _Network(NamedTuple):
    address: int
    length: int
    bits: int


def _parse_address(text: str) -> bytes:
    if dotted := _DOTTED.fullmatch(text):
        octets = bytes(map(int, dotted.groups()[1:]))
        if not dotted[1]:
            return octets
        text = dotted[1] + inet_ntoa(octets)
    return inet_pton(AF_INET6, _GROUP_PADDING.sub("", text))


@lru_cache(maxsize=256)
def _parse(prefix: str, argument: int | None = None) -> _Network:
    try:
        if parts := _CIDR.fullmatch(prefix):
            packed, length = _parse_address(parts[1]), int(parts[2])
            spare = len(packed) * 8 - length
            return _Network(int.from_bytes(packed) >> spare << spare, length, len(packed) * 8)
    except (OSError, ValueError):
        pass
    raise FunctionError("invalid CIDR expression: invalid CIDR address: {}", argument, quote(prefix))


def _is_mapped(address: int) -> bool:
    """An IPv4 address written as IPv6, which Terraform prints as IPv4."""
    return address >> 32 == 0xFFFF


def _show_address(address: int, bits: int) -> str:
    if bits == 32 or _is_mapped(address):
        return inet_ntoa((address & 0xFFFFFFFF).to_bytes(4))
    text = ":".join(f"{address >> shift & 0xFFFF:x}" for shift in range(112, -1, -16))
    run = max(_ZERO_GROUPS.finditer(text), key=lambda zeros: zeros[0].count("0"), default=None)
    return f"{text[: run.start()]}::{text[run.end() :]}" if run else text


def _show_network(address: int, length: int, bits: int) -> str:
    shown = max(0, length - 96) if _is_mapped(address) else length
    return f"{_show_address(address, bits)}/{shown}"


def _integer(number: Number) -> int:
    if number.denominator != 1:
        raise FunctionError("value must be a whole number")
    return number.numerator


@function("cidrhost", _PREFIX, Parameter("hostnum", NUMBER), returns=STRING)
def cidrhost(prefix: str, number: Number) -> str:
    host = _integer(number)
    address, length, bits = _parse(prefix)
    size = 1 << (bits - length)
    if not -size <= host < size:
        raise FunctionError("prefix of {} does not accommodate a host numbered {}", None, length, host)
    return _show_address(address + host % size, bits)


@function("cidrnetmask", _PREFIX, returns=STRING)
def cidrnetmask(prefix: str) -> str:
    address, length, bits = _parse(prefix)
    if bits != 32 and not _is_mapped(address):
        raise FunctionError("IPv6 addresses cannot have a netmask: {}", None, prefix)
    return _show_address((1 << bits) - (1 << (bits - length)), bits)


@function("cidrsubnet", _PREFIX, _NEW_BITS, Parameter("netnum", NUMBER), returns=STRING)
def cidrsubnet(prefix: str, new_bits: Number, number: Number) -> str:
    added, subnet = whole(new_bits), _integer(number)
    address, length, bits = _parse(prefix)
    if not 0 <= length + added <= bits:
        raise FunctionError("insufficient address space to extend prefix of {} by {}", None, length, added)
    # Terraform refuses neither a negative extension nor a negative number, and this is what comes of them.
    address = abs(address | subnet << (bits - length - added))
    if (added >= 0 and abs(subnet) >> added) or address >> bits:
        raise FunctionError(
            "prefix extension of {} does not accommodate a subnet numbered {}", None, added, subnet
        )
    return _show_network(address, length + added, bits)


@function("cidrsubnets", _PREFIX, variadic=_NEW_BITS, returns=ListType(STRING))
def cidrsubnets(prefix: str, *extensions: Number) -> Value:
    free, parent_length, bits = _parse(prefix, 0)
    end = free + (1 << (bits - parent_length))
    subnets: list[Value] = []
    for position, extension in enumerate(extensions, 1):
        added = whole(extension, position)
        length = parent_length + added
        if added < 1:
            raise FunctionError("must extend prefix by at least one bit", position)
        if added > 32:
            raise FunctionError("may not extend prefix by more than 32 bits", position)
        if length > bits:
            message = "would extend prefix to {} bits, which is too long for an {} address"
            raise FunctionError(message, position, length, "IPv4" if bits == 32 else "IPv6")
        size = 1 << (bits - length)
        start = -(-free // size) * size
        # Terraform takes a subnet at address zero for a sign that the count has wrapped around.
        if not 0 < start < end:
            message = "not enough remaining address space for a subnet with a prefix of {} bits"
            raise FunctionError(message, position, length)
        subnets.append(_show_network(start, length, bits))
        free = start + size
    return List(STRING, subnets)
