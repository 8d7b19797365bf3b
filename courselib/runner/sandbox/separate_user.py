"""Where root has no Landlock, a student's process becomes a user who owns nothing.

Files are then guarded by their permissions. No account is made: an unused number will do.
"""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_IDS = range(60578, 61184)  # that Debian and systemd leave unused, and that containers map
_SHARED = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")  # where every user may write


def open_to_others(folders: Iterable[Path]) -> list[Path]:
    """Those that any user can enter."""
    return [
        folder
        for folder in (each.resolve() for each in folders if each.exists())
        if all(step.stat().st_mode & stat.S_IXOTH for step in (folder, *folder.parents))
    ]


def unused_id() -> int:
    """Graders that run side by side start their search at different numbers."""
    import grp
    import pwd

    taken = {user.pw_uid for user in pwd.getpwall()} | {group.gr_gid for group in grp.getgrall()}
    taken |= {owner for _, owner in _shared_entries()}
    free = [number for number in _IDS if number not in taken]
    return free[os.getpid() % len(free)]


def become(uid: int, scratch: Path) -> None:
    scratch.parent.chmod(0o711)
    scratch.chmod(0o700)
    for path in (scratch, *scratch.rglob("*")):
        os.chown(path, uid, uid, follow_symlinks=False)
    os.setgroups([])
    os.setresgid(uid, uid, uid)
    os.setresuid(uid, uid, uid)


def remove_files(uid: int) -> None:
    """Or a run that has met the hidden cases could leave them for one whose output is shown."""
    for path, owner in _shared_entries():
        if owner == uid and path.is_dir():
            shutil.rmtree(path)
        elif owner == uid:
            path.unlink()


def _shared_entries() -> Iterator[tuple[Path, int]]:
    """Each with its owner."""
    for path in (path for folder in _SHARED for path in Path(folder).glob("*")):
        with suppress(FileNotFoundError):
            yield path, path.lstat().st_uid
