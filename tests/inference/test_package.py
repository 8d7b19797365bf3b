"""The package's examples run as printed, and importing it costs only what is used."""

import doctest
import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import courselib as cl

MANUAL = Path(__file__).parents[2] / "docs" / "library.md"
MODULES = ["courselib", "courselib.datasets"] + [
    module.name for module in pkgutil.walk_packages(cl.inference.__path__, "courselib.inference.")
]


def modules_loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").split())


def test_the_docstring_examples_run_as_printed():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_the_manuals_examples_run_as_printed():
    result = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert (result.failed, result.attempted > 0) == (0, True)


def test_the_checks_and_the_data_load_without_the_reference():
    loaded = modules_loaded_by("import courselib as cl\nfrom courselib import checks\ncl.datasets")
    assert "courselib.datasets" in loaded
    assert "courselib.inference" not in loaded


def test_the_reference_loads_no_plotting_widgets_grader_or_scipy_stats():
    loaded = modules_loaded_by("from courselib import *\nmle(normal, [1, 2]).se")
    assert not loaded & {"matplotlib", "ipywidgets", "nbgrader", "pandas", "scipy.stats"}


def test_public_names_are_listed_and_others_are_errors():
    assert {"mle", "datasets", "permutation_test"} <= set(dir(cl))
    with pytest.raises(AttributeError, match="mel"):
        _ = cl.mel


def test_every_public_function_and_class_has_a_description():
    public = [getattr(cl, name) for name in cl.inference.__all__]
    # A dataclass without a docstring is given its signature as one.
    undescribed = [
        e for e in public if callable(e) and (e.__doc__ or e.__name__).startswith(e.__name__)
    ]
    assert not undescribed
