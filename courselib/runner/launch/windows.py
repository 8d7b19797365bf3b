"""A job object, by which Windows ends students' processes when the judge ends, killed or not."""

import ctypes
import struct
import sys
from ctypes import c_void_p
from functools import cache

assert sys.platform == "win32"

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_SET_QUOTA, _TERMINATE = 0x100, 0x1
_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p


def end_with_this_process(pid: int) -> None:
    process = c_void_p(_kernel.OpenProcess(_SET_QUOTA | _TERMINATE, False, pid))
    _kernel.AssignProcessToJobObject(_job(), process)
    _kernel.CloseHandle(process)


@cache
def _job() -> c_void_p:
    job = c_void_p(_kernel.CreateJobObjectW(None, None))
    limits = struct.pack("16xI124x", _KILL_ON_CLOSE)  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
    return job
