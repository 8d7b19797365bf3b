import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.genmod.families import Poisson

from courselib import datasets
from tests.inference.oracle_check import load

LOADERS = {
    name: function
    for name, function in inspect.getmembers(datasets, inspect.isfunction)
    if function.__module__ == datasets.__name__
}
R_INPUTS = {case["name"]: case["inputs"] for case in load("cases.json")}


def test_every_file_has_a_loader():
    files = (Path(datasets.__file__).parent / "data").iterdir()
    assert {path.stem for path in files} == set(LOADERS)


@pytest.mark.parametrize("name", LOADERS)
def test_a_data_set_is_a_complete_table_with_its_source(name):
    data = LOADERS[name]()
    assert not pd.DataFrame(data).isna().any(axis=None)
    assert all(column in data.description for column in data)
    assert len(data.description.splitlines()[0].split()) >= 5
    assert data.citation in repr(data) and "(1" in data.citation
    assert data.terms.startswith(("Public domain", "Published figures"))


def test_changing_a_data_set_does_not_change_the_next_copy():
    datasets.aircondit().hours[:] = 0
    assert datasets.aircondit().hours.sum() == 1297


@pytest.mark.parametrize(
    ("values", "case", "key"),
    [
        (datasets.horse_kicks().deaths, "horse_kicks_poisson_mle", "x"),
        (datasets.aircondit7().hours, "aircondit7_weibull_mle", "x"),
        (datasets.darwin_maize().difference, "darwin_maize_normal_mle", "x"),
        (datasets.sleep().drug2, "sleep_pooled_t", "y"),
        (datasets.mendel_peas().count, "mendel_9331_gof", "counts"),
        (datasets.challenger().fail, "challenger_logistic_lrt", "y"),
        (datasets.birthwt().low, "birthwt_logistic_lrt", "y"),
        (datasets.warpbreaks().breaks, "warpbreaks_poisson_lrt", "y"),
        (datasets.mtcars().mpg, "mtcars_linear_lrt", "y"),
    ],
)
def test_columns_equal_those_given_to_r(values, case, key):
    assert values.tolist() == R_INPUTS[case][key]


def test_totals_are_the_published_ones():
    berkeley, peas = datasets.ucb_admissions(), datasets.mendel_traits()
    assert berkeley.admitted[berkeley.gender == "male"].sum() == 1198
    assert (peas.dominant.sum(), peas.recessive.sum()) == (14949, 5010)
    assert np.bincount(datasets.fecundability().smoker).tolist() == [486, 100]
    assert len(datasets.lamb_movements().movements) == 240


def test_the_school_absences_give_the_poisson_deviance_that_r_gives():
    children = pd.DataFrame(datasets.school_absence())
    model = smf.glm("days ~ ethnicity + sex + age + learner", children, family=Poisson())
    assert model.fit().deviance == pytest.approx(1696.7, abs=0.05)


def test_a_misspelt_column_lists_the_real_ones():
    with pytest.raises(AttributeError, match="temp, fail"):
        _ = datasets.challenger().temperature


def test_the_package_works_alone_and_reads_no_file_after_its_import(tmp_path):
    shutil.copytree(Path(datasets.__file__).parent, tmp_path / "alone")
    script = (
        "import shutil, sys, alone\n"
        "shutil.rmtree('alone')\n"
        "print(alone.tea().said_milk, {'courselib', 'scipy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, encoding="utf-8")
    assert output.strip() == "[3 1] set()"
