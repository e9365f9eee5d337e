"""Checksum manifests, embedded in a comment of a text file or in a tEXt chunk of a PNG file.

A manifest lists the checksums of its own file and of the files written with it. A checksum covers
the relative path and the content, so a match proves that this package wrote the file at that path
and that it is unmodified. Embedding keeps the manifest in every copy of the directory.

The format is stored in users' files, so its keyword `seal` must not change.
"""

import hashlib
import re
import struct
import zlib
from collections.abc import Iterable
from pathlib import PurePath

TEXT_SUFFIXES = (".md", ".html", ".svg")  # all three use <!-- --> comments
TEXT_MANIFEST = re.compile(rb"\n<!-- ransac-viz seal((?: [0-9a-f]{12})+) -->\n")
PNG_MANIFEST = re.compile(rb"(?s).{4}tEXtransac-viz\0seal((?: [0-9a-f]{12})+).{4}(?=\0{4}IEND)")
IEND_CHUNK_SIZE = 12  # bytes


def compute_checksum(name: str, content: bytes) -> str:
    """Return 12 hex digits of the SHA-256 of `name` and `content`, excluding its manifest."""
    payload = _get_manifest_pattern(name).sub(b"", _normalize_newlines(name, content), count=1)
    return hashlib.sha256(name.encode() + b"\0" + payload).hexdigest()[:12]


def embed_manifest(name: str, content: bytes, other_checksums: Iterable[str] = ()) -> bytes:
    """Return `content` with a manifest of its own checksum and `other_checksums`."""
    manifest = " ".join(["seal", compute_checksum(name, content), *other_checksums]).encode()
    if _is_text(name):
        return content + b"\n<!-- ransac-viz " + manifest + b" -->\n"
    chunk_data = b"ransac-viz\0" + manifest
    length, crc = (
        struct.pack(">I", len(chunk_data)),
        struct.pack(">I", zlib.crc32(b"tEXt" + chunk_data)),
    )
    chunk = length + b"tEXt" + chunk_data + crc
    return content[:-IEND_CHUNK_SIZE] + chunk + content[-IEND_CHUNK_SIZE:]


def read_manifest(name: str, content: bytes) -> list[str]:
    """Return the checksums in the manifest of `content`, or [] if it has none."""
    manifest = _get_manifest_pattern(name).search(_normalize_newlines(name, content))
    return manifest[1].decode().split() if manifest else []


def _normalize_newlines(name: str, content: bytes) -> bytes:
    """Convert CRLF to LF in text, so that Git's conversion on Windows is not a modification."""
    return content.replace(b"\r\n", b"\n") if _is_text(name) else content


def _get_manifest_pattern(name: str) -> re.Pattern[bytes]:
    return TEXT_MANIFEST if _is_text(name) else PNG_MANIFEST


def _is_text(name: str) -> bool:
    return PurePath(name).suffix in TEXT_SUFFIXES
