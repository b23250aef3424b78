"""Parse XML, plain or in an MXL archive, without letting a small file grow without bound."""

import io
import zipfile
import zlib
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.limits import MAX_SCORE_BYTES
from songsearch._transcribe.io.text import decode_text

XML_ERRORS = (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError)
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
BOUNDED_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the two that MXL allows


def parse_xml(data: bytes, format_name: str) -> Element:
    """The root, with no namespaces on the tags. Nothing outside the file is fetched."""
    try:
        try:
            root = _parse(data)
        except XML_ERRORS:  # an editor may save it in another encoding than it declares
            root = _parse(decode_text(data).lstrip())
    except XML_ERRORS as error:
        raise UnreadableError(f"not valid {format_name}: {error}") from error
    if root.tag.startswith("{"):
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
    return root


class _EndOfProlog(Exception):
    pass


def _parse(document: bytes | str) -> Element:
    """The declarations are checked first, since each use of one would copy its text."""

    def check_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value and ("&" in value or len(value) > len(f"&{name};")):
            raise UnreadableError(f"declares the XML entity {name[:40]}, which is not allowed")

    def check_attribute(element: str, name: str, kind: str, default: str | None, _: int) -> None:
        if default is not None:
            raise UnreadableError("declares default XML attributes, which is not allowed")

    def stop(*_: object) -> None:
        raise _EndOfProlog

    prolog = expat.ParserCreate()
    prolog.EntityDeclHandler = check_entity
    prolog.AttlistDeclHandler = check_attribute
    prolog.StartElementHandler = stop
    with suppress(_EndOfProlog):
        prolog.Parse(document, True)
    return ElementTree.fromstring(document)


def unpack_mxl(data: bytes) -> bytes:
    """The score that the archive's container names first."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            container = parse_xml(_member(archive, "META-INF/container.xml"), "MXL")
            rootfile = container.find(".//{*}rootfile[@full-path]")
            if rootfile is None:
                raise UnreadableError("not valid MXL: its container names no score")
            return _member(archive, rootfile.attrib["full-path"])
    except ZIP_ERRORS as error:
        raise UnreadableError(f"not valid MXL: {error}") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # Archivers often store a UTF-8 name without the flag that says so.
    spellings = (name, name.encode().decode("cp437"))
    member = next((each for each in archive.infolist() if each.filename in spellings), None)
    if member is None:
        raise UnreadableError(f"not valid MXL: it lacks {name[:80]!r}")
    if member.compress_type not in BOUNDED_COMPRESSIONS:
        raise UnreadableError("not valid MXL: it is not compressed with DEFLATE")
    if member.file_size > MAX_SCORE_BYTES:
        raise UnreadableError(f"unpacks to more than the limit of {MAX_SCORE_BYTES >> 20} MB")
    with archive.open(member) as file:
        return file.read(member.file_size)  # with a size, so that a false one inflates no more


def text_of(element: Element | None) -> str:
    """All the text within an element, on one line."""
    return "" if element is None else " ".join("".join(element.itertext()).split())
