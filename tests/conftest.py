import os
import shutil
import sysconfig

import pytest
from hypothesis import settings

# The tests already run side by side, so NumPy's own threads would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# nbgrader runs `alembic` by name, and `make test` does not activate the environment.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# Files are dealt out in order. These take minutes, and would leave a core idle if they came last.
LONGEST = ("test_installed.py", "test_in_jupyter.py", "test_term.py", "test_soundness.py")
LONGEST += ("test_handout_alone.py", "test_slides.py", "test_page.py", "test_site.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture
def page():
    """A page in the Chromium on PATH. CI must have one; elsewhere its tests are skipped."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(90_000)
        yield page
        browser.close()
