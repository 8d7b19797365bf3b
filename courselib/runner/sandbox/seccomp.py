"""The system calls that a student's code may make. Any other fails with "not permitted".

So there are no connections, signals to others, new programs, shared memory, or changes to the
owner, mode or times of a file: the things that Landlock does not cover on every kernel.
"""

import ctypes
import errno
import os
import socket
import struct
import tempfile
from collections.abc import Callable

from courselib.runner.sandbox import landlock
from courselib.runner.sandbox.libc import call

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents64
    readlink readlinkat getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 ftruncate fsync fdatasync umask sendfile copy_file_range sendto recvfrom getsockname
    brk mmap munmap mremap mprotect madvise mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu wait4 waitid
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack restart_syscall
    alarm setitimer getitimer pause nanosleep clock_nanosleep clock_gettime clock_getres time
    gettimeofday times getrusage getrlimit sysinfo uname getrandom
    select pselect6 poll ppoll epoll_create1 epoll_ctl epoll_wait epoll_pwait
    getpid gettid getppid getuid geteuid getgid getegid getgroups exit exit_group
"""
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_EQUAL, _MASKED_EQUAL = 4, 7
_CLONE_THREAD, _CLONE_PARENT = 0x10000, 0x8000
_PR_GET_SECCOMP, _PR_SET_SECCOMP, _FILTER_MODE = 21, 22, 2
_HARMLESS_FCNTL = (0, 1, 2, 3, 4, 5, 6, 7, 1030)  # duplicates, flags, SQLite's locks; not F_SETOWN
_HARMLESS_IOCTL = (0x5421, 0x5450, 0x5451)  # non-blocking and close-on-exec


class _Condition(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("comparison", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


def available() -> bool:
    try:
        ctypes.CDLL("libseccomp.so.2")
        call("prctl", _PR_GET_SECCOMP, 0, 0, 0, 0)
    except OSError:
        return False
    return True


def prepare(*, may_fork: bool) -> Callable[[], None]:
    """Compile the filter. The result loads it into the calling process."""
    program = _compile(may_fork)
    buffer = ctypes.create_string_buffer(program)

    def load() -> None:
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
        call("prctl", _PR_SET_SECCOMP, _FILTER_MODE, header, 0, 0)

    return load


def _compile(may_fork: bool) -> bytes:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_FAIL_WITH | errno.EPERM))

    def rule(name: str, *conditions: tuple[int, ...], action: int = _ALLOW) -> None:
        number = library.seccomp_syscall_resolve_name(name.encode())
        array = (_Condition * len(conditions))(*(_Condition(*each) for each in conditions))
        # A negative number is a call that this architecture does not have.
        if number >= 0 and library.seccomp_rule_add_array(
            context, action, number, len(array), array
        ):
            raise OSError(f"libseccomp refused the rule for {name}")

    for name in _ALLOWED.split():
        rule(name)
    for name, flags in ("open", 1), ("openat", 2):
        if landlock.version() >= 3:
            rule(name)
        else:  # until then, opening for reading could truncate a file
            rule(name, (flags, _MASKED_EQUAL, os.O_TRUNC, 0))
            for mode in (os.O_WRONLY, os.O_RDWR):
                rule(name, (flags, _MASKED_EQUAL, os.O_ACCMODE, mode))
    for command in _HARMLESS_FCNTL:
        rule("fcntl", (1, _EQUAL, command, 0))
    for command in _HARMLESS_IOCTL:
        rule("ioctl", (1, _EQUAL, command, 0))
    # asyncio wakes itself through a pair of streams, which can reach nothing but each other.
    rule("socketpair", (0, _EQUAL, socket.AF_UNIX, 0), (1, _MASKED_EQUAL, 0xF, socket.SOCK_STREAM))
    rule("listxattr", action=_FAIL_WITH | errno.ENOTSUP)  # which `shutil.copy2` takes in its stride
    rule("prlimit64", (0, _EQUAL, 0, 0))  # its own limits, which it can only lower
    rule("clone", (0, _MASKED_EQUAL, _CLONE_THREAD, _CLONE_THREAD))
    if may_fork:
        rule("clone", (0, _MASKED_EQUAL, _CLONE_PARENT, 0))
    rule(
        "clone3", action=_FAIL_WITH | errno.ENOSYS
    )  # its flags cannot be inspected; libc falls back
    with tempfile.TemporaryFile() as file:
        if library.seccomp_export_bpf(context, file.fileno()):
            raise OSError("libseccomp could not compile the filter")
        library.seccomp_release(context)
        file.seek(0)
        return file.read()
