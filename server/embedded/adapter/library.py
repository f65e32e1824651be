"""Starting the engine runs much code that is never needed again, and that would stay resident."""

import ctypes
import mmap
import re
from pathlib import Path

_MAPPINGS = Path("/proc/self/smaps")
# A read-only mapping of chdb's library in which no page differs from the file.
_UNCHANGED = re.compile(
    r"^(\w+)-(\w+) r-[-x]p .*/_chdb[^/\n]*\.so\n(?:[A-Z].*\n)*?Anonymous: +0 kB", re.MULTILINE
)


def release_pages() -> None:
    """Those that are used again come back from the kernel's cache."""
    if _MAPPINGS.exists():
        for first, end in _UNCHANGED.findall(_MAPPINGS.read_text()):
            start, size = int(first, 16), int(end, 16) - int(first, 16)
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_DONTNEED)
