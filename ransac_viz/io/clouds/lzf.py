"""LZF decompression, for PCD's binary_compressed encoding."""

from importlib.util import find_spec

from ransac_viz.io.clouds.validation import FormatError, translate_errors


def decompress_lzf(source: bytes, expected_size: int) -> bytes:
    """Use the C decoder of the `clouds` extra if it is installed: it is many times faster."""
    output: bytes | bytearray | None
    if find_spec("lzf") is None:
        output = _decode_stream(source, expected_size)
    else:
        import lzf

        with translate_errors("its compressed data is corrupt", ValueError):
            output = lzf.decompress(source, expected_size) if source else b""
    if output is None or len(output) != expected_size:
        raise FormatError(f"its compressed data does not decode to {expected_size:,} bytes")
    return bytes(output)


def _decode_stream(source: bytes, max_size: int) -> bytearray:
    """Decode a stream of literal runs and back-references until it ends or exceeds `max_size`.

    A control byte below 32 precedes `control + 1` literal bytes. Any other starts a reference:
    3 bits of length (7 adds the next byte), then 13 bits of distance.
    """
    output = bytearray()
    index, source_size = 0, len(source)
    try:
        while index < source_size:
            control = source[index]
            if control < 32:
                start = index + 1
                index += control + 2
                output += source[start:index]
                continue
            length = (control >> 5) + 2
            if length == 9:
                index += 1
                length += source[index]
                if len(output) > max_size:  # only long references can expand much
                    break
            start = ~((control & 31) << 8 | source[index + 1])  # relative to the end of the output
            index += 2
            output[start]  # raises IndexError where a slice would be clipped
            if start + length < 0:
                output += output[start : start + length]
            else:  # the reference overlaps its own output
                output += (output[start:] * (length // -start + 1))[:length]
    except IndexError:
        raise FormatError("its compressed data has an invalid back-reference") from None
    return output
