"""The container of the older Office formats, with a way to change a stream before conversion."""

import io
import struct
from collections.abc import Callable

from olefile import OleFileIO

from docmill.errors import FileError


def patched(data: bytes, stream: str, patch: Callable[[bytearray], None]) -> bytes:
    """The file after `patch` has changed the stream in place. One without that stream is left for anydoc to judge."""
    if not data.startswith(b"\xd0\xcf\x11\xe0"):
        return data
    file = io.BytesIO(data)
    try:
        compound = OleFileIO(file, write_mode=True)
        if compound.exists(stream):
            content = bytearray(compound.openstream(stream).read())
            patch(content)
            compound.write_stream(stream, bytes(content))
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise FileError(f"It is damaged or cut short: {error}.") from None
    return file.getvalue()
