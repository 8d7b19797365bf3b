"""What tests must know of the system that they run on."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from courselib.runner import sandbox

UNCONFINED = ["--unconfined"] if sandbox.unavailable() else []  # for `course grade`
needs_confinement = pytest.mark.skipif(bool(UNCONFINED), reason="needs confinement")


def _can_link():
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        with suppress(OSError):
            link.symlink_to(__file__)
        return link.is_symlink()


needs_links = pytest.mark.skipif(not _can_link(), reason="this user cannot make symbolic links")
