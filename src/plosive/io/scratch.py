"""The hidden files in which outputs are written, and clearing those that a killed run left.

A scratch file is named after the machine and the process that write it.
"""

import os
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from platform import node

_NAME = re.compile(r"\.(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{8}\.part(?:\..*)?")


def scratch_beside(path: Path) -> Path:
    """A new name, with the extension by which some writers choose their format."""
    return path.parent / f".{_machine()}-{os.getpid()}-{os.urandom(4).hex()}.part{path.suffix}"


def clear_scratch(folder: Path) -> None:
    """Delete the scratch files of this machine's processes that no longer run."""
    with suppress(OSError):
        for path in folder.iterdir():
            name = _NAME.fullmatch(path.name)
            if name and name["machine"] == _machine() and not _is_running(int(name["process"])):
                with suppress(OSError):
                    path.unlink()


def _machine() -> str:
    return f"{zlib.crc32(node().encode(errors='replace')):08x}"


def _is_running(process: int) -> bool:
    try:
        if sys.platform == "win32":  # There, signal 0 is Ctrl-C.
            import _winapi

            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process)
            try:
                return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
            finally:
                _winapi.CloseHandle(handle)
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)  # It is another user's.
    return True
