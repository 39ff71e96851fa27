"""The character sets that Terraform knows, by their IANA names and aliases."""

from __future__ import annotations

import codecs

from ..text import quote
from .function import FunctionError

# Python's codec, then IANA's names. Like a browser, Terraform uses the Windows forms of the Asian sets.
_NAMES = {
    "ascii": "us-ascii us csascii cp367 ibm367 iso-ir-6 iso646-us iso_646.irv:1991"
    " ansi_x3.4-1968 ansi_x3.4-1986",
    "utf-8": "utf-8 csutf8",
    "utf-16": "utf-16 csutf16",
    "utf-16-be": "utf-16be csutf16be",
    "utf-16-le": "utf-16le csutf16le",
    "iso8859-1": "iso-8859-1 iso_8859-1 iso_8859-1:1987 iso-ir-100 latin1 l1 csisolatin1 cp819 ibm819",
    "iso8859-2": "iso-8859-2 iso_8859-2 iso_8859-2:1987 iso-ir-101 latin2 l2 csisolatin2",
    "iso8859-3": "iso-8859-3 iso_8859-3 iso_8859-3:1988 iso-ir-109 latin3 l3 csisolatin3",
    "iso8859-4": "iso-8859-4 iso_8859-4 iso_8859-4:1988 iso-ir-110 latin4 l4 csisolatin4",
    "iso8859-5": "iso-8859-5 iso_8859-5 iso_8859-5:1988 iso-ir-144 cyrillic csisolatincyrillic",
    "iso8859-6": "iso-8859-6 iso_8859-6 iso_8859-6:1987 iso-ir-127 arabic csisolatinarabic asmo-708 ecma-114"
    " iso-8859-6-e iso_8859-6-e csiso88596e iso-8859-6-i iso_8859-6-i csiso88596i",
    "iso8859-7": "iso-8859-7 iso_8859-7 iso_8859-7:1987 iso-ir-126 greek greek8 csisolatingreek ecma-118"
    " elot_928",
    "iso8859-8": "iso-8859-8 iso_8859-8 iso_8859-8:1988 iso-ir-138 hebrew csisolatinhebrew"
    " iso-8859-8-e iso_8859-8-e csiso88598e iso-8859-8-i iso_8859-8-i csiso88598i",
    "iso8859-9": "iso-8859-9 iso_8859-9 iso_8859-9:1989 iso-ir-148 latin5 l5 csisolatin5",
    "iso8859-10": "iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6",
    "iso8859-13": "iso-8859-13 csiso885913",
    "iso8859-14": "iso-8859-14 iso_8859-14 iso_8859-14:1998 iso-ir-199 latin8 l8 csiso885914 iso-celtic",
    "iso8859-15": "iso-8859-15 iso_8859-15 latin-9 csiso885915",
    "iso8859-16": "iso-8859-16 iso_8859-16 iso_8859-16:2001 iso-ir-226 latin10 l10 csiso885916",
    "cp037": "ibm037 cp037 csibm037 ebcdic-cp-ca ebcdic-cp-nl ebcdic-cp-us ebcdic-cp-wt",
    "cp437": "ibm437 cp437 437 cspc8codepage437",
    "cp850": "ibm850 cp850 850 cspc850multilingual",
    "cp852": "ibm852 cp852 852 cspcp852",
    "cp858": "ibm00858 cp00858 ccsid00858 csibm00858 pc-multilingual-850+euro",
    "cp862": "ibm862 cp862 862 cspc862latinhebrew",
    "cp1140": "ibm01140 cp01140 ccsid01140 csibm01140 ebcdic-us-37+euro",
    **{f"cp{n}": f"ibm{n} cp{n} {n} csibm{n}" for n in (855, 860, 863, 865, 866)},
    **{f"cp{n}": f"windows-{n} cswindows{n}" for n in (874, *range(1250, 1259))},
    "koi8-r": "koi8-r cskoi8r",
    "koi8-u": "koi8-u cskoi8u",
    "mac-roman": "macintosh mac csmacintosh",
    "cp932": "shift_jis ms_kanji csshiftjis",
    "euc-jp": "euc-jp cseucpkdfmtjapanese extended_unix_code_packed_format_for_japanese",
    "iso2022-jp": "iso-2022-jp csiso2022jp",
    "cp949": "euc-kr cseuckr",
    "gbk": "gbk cp936 ms936 windows-936 csgbk",
    "gb18030": "gb18030 csgb18030",
    "hz": "hz-gb-2312",
    "cp950": "big5 csbig5",
}
_CODECS = {name: codec for codec, names in _NAMES.items() for name in names.split()}


def _codec(name: str) -> str:
    codec = _CODECS.get(name.strip().lower())
    if codec is None:
        raise FunctionError("{} is not a supported IANA encoding name or alias", 1, quote(name))
    return codec


def encode(text: str, name: str) -> bytes:
    codec = _codec(name)
    if codec == "utf-16":
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be") if text else b""
    return text.encode(codec)


def decode(data: bytes, name: str) -> str:
    """What the character set does not define becomes U+FFFD."""
    codec = _codec(name)
    if codec == "utf-16" and not data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        codec = "utf-16-be"
    return data.decode(codec, errors="replace")
