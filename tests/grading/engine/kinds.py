"""Kinds of ordinary nbgrader test, each with a right answer and a wrong one."""

from typing import NamedTuple


class Kind(NamedTuple):
    right: str
    wrong: str
    test: str
    given: str = ""


SETUP = """import contextlib, inspect, io, json, math, os, random, sys, unittest
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import stats"""

FILES = {
    "heights.csv": "group,cm\na,170\na,180\nb,160\n",
    "tools/marks.py": "def same(a, b):\n    assert a == b\n",
}

KINDS = {
    "frame": Kind(
        "def summary(d):\n    return d.groupby('group').cm.agg(['mean', 'max'])",
        "def summary(d):\n    return d.groupby('group').cm.agg(['max', 'mean'])",
        "assert summary(table).columns[0] == 'mean'\nassert summary(table).loc['a', 'mean'] == 175",
        given="table = pd.read_csv('heights.csv')",
    ),
    "given_data_rebound": Kind(
        "holes = holes.dropna()",
        "holes.dropna()",
        "pd.testing.assert_series_equal(holes, pd.Series([1.0]))",
        given="holes = pd.Series([1.0, None])",
    ),
    "class": Kind(
        "class Coin:\n    def __init__(self, p):\n        self.p = p",
        "class Coin:\n    def __init__(self, p):\n        self.p = 1 - p",
        "assert Coin(0.3).p == 0.3 and isinstance(Coin(0), Coin)",
    ),
    "subclass": Kind(
        "class Square(Shape):\n    sides = 4",
        "class Square:\n    sides = 4",
        "assert issubclass(Square, Shape)",
        given="class Shape:\n    pass",
    ),
    "dataclass": Kind(
        "from dataclasses import dataclass\n@dataclass(order=True)\nclass Point:\n    x: int",
        "from dataclasses import dataclass\n@dataclass\nclass Point:\n    x: int",
        "import pickle\nassert pickle.loads(pickle.dumps(Point(1))) < Point(2)",
    ),
    "axes": Kind(
        "def draw(x):\n    ax = plt.subplots()[1]\n    ax.set_ylabel('cm')\n    return ax",
        "def draw(x):\n    ax = plt.subplots()[1]\n    ax.set_xlabel('cm')\n    return ax",
        "assert draw([1]).get_ylabel() == 'cm'",
    ),
    "shown_figures": Kind(
        "def line(y):\n    plt.plot(y)\n    ax = plt.gca()\n    plt.show()\n    return ax",
        "def line(y):\n    plt.plot(y)\n    return plt.gca()",
        "line([1, 2])\nassert len(line([3, 4]).lines) == 1",
    ),
    "figure_in_a_variable": Kind(
        "figure, panel = plt.subplots()\npanel.bar([1, 2], [3, 4])",
        "figure, panel = plt.subplots()\npanel.plot([1, 2], [3, 4])",
        "assert len(panel.patches) == 2 and not plt.get_fignums()",
    ),
    "result_object": Kind(
        "def compare(a, b):\n    return stats.ttest_ind(a, b, equal_var=False)",
        "def compare(a, b):\n    return stats.ttest_ind(a, b)",
        "assert compare([1, 2, 3], [2, 9, 30]).df < 3",
    ),
    "frozen_distribution": Kind(
        "waiting = stats.expon(scale=2)",
        "waiting = stats.expon(2)",
        "assert math.isclose(waiting.mean(), 2)",
    ),
    "sympy": Kind(
        "t = sympy.Symbol('t')\nslope = sympy.diff(t**3, t)",
        "t = sympy.Symbol('t')\nslope = t**2",
        "assert sympy.simplify(slope - 3 * t**2) == 0",
    ),
    "generator": Kind(
        "def evens():\n    n = 0\n    while True:\n        yield n\n        n += 2",
        "def evens():\n    return [0, 2, 4]",
        "stream = evens()\nassert [next(stream), next(stream)] == [0, 2]",
    ),
    "decorator": Kind(
        "import functools\ndef twice(f):\n    return functools.wraps(f)(lambda x: f(f(x)))",
        "def twice(f):\n    return lambda x: f(f(x))",
        "@twice\ndef up(x):\n    return x + 1\nassert (up(0), up.__name__) == (2, 'up')",
    ),
    "own_exception": Kind(
        "class Empty(ValueError):\n    pass\ndef first(x):\n    raise Empty('no data')",
        "class Empty(ValueError):\n    pass\ndef first(x):\n    return None",
        "with pytest.raises(Empty, match='no data'):\n    first([])",
    ),
    "deleted_helper": Kind(
        "def square(x):\n    return x * x\ndef area(r):\n    return 3 * square(r)",
        "def square(x):\n    return x * x\ndef area(r):\n    return 3 * r * r",
        "kept = square\ndel square\ntry:\n    area(1)\nexcept NameError:\n    pass\nelse:\n"
        "    raise AssertionError('use square')\nfinally:\n    square = kept",
    ),
    "patched_helper": Kind(
        "def base():\n    return 1\ndef more():\n    return base() + 1",
        "def base():\n    return 1\ndef more():\n    return 2",
        "with mock.patch('__main__.base', return_value=5):\n    assert more() == 6",
    ),
    "ban_by_mock": Kind(
        "def average(x):\n    return sum(x) / len(x)",
        "def average(x):\n    return np.mean(x)",
        "with mock.patch('numpy.mean', side_effect=AssertionError):\n"
        "    assert average([1, 3]) == 2",
    ),
    "ban_by_assignment": Kind(
        "def largest(x):\n    return sorted(x)[-1]",
        "def largest(x):\n    return max(x)",
        "max = None\ntry:\n    assert largest([1, 3]) == 3\nfinally:\n    del max",
    ),
    "global_set_by_test": Kind(
        "def taxed(x):\n    return x * (1 + RATE)",
        "def taxed(x):\n    return x * 1.1",
        "RATE = 1\nassert taxed(2) == 4",
        given="RATE = 0.1",
    ),
    "seeded_by_test": Kind(
        "def roll():\n    return np.random.randint(1, 7, 9), random.random()",
        "def roll():\n    return np.random.randint(1, 6, 9), random.random()",
        "np.random.seed(1)\nrandom.seed(1)\ngot = roll()\nnp.random.seed(1)\nrandom.seed(1)\n"
        "assert (got[0] == np.random.randint(1, 7, 9)).all() and got[1] == random.random()",
    ),
    "printed_text": Kind(
        "def greet():\n    print('hello')",
        "def greet():\n    return 'hello'",
        "with contextlib.redirect_stdout(io.StringIO()) as out:\n    greet()\n"
        "assert out.getvalue() == 'hello\\n'",
    ),
    "mocked_print_and_input": Kind(
        "def echo():\n    print(input('? ').upper())",
        "def echo():\n    print(input('? '))",
        "with mock.patch('builtins.input', lambda _: 'a'), mock.patch('builtins.print') as said:\n"
        "    echo()\nsaid.assert_called_once_with('A')",
    ),
    "captured_cell": Kind(
        "%%capture caught\nprint(6 * 7)",
        "%%capture caught\nprint(6 * 6)",
        "assert caught.stdout == '42\\n'",
    ),
    "ipython_capture": Kind(
        "def shout():\n    print('A')",
        "def shout():\n    print('a')",
        "from IPython.utils.capture import capture_output\nwith capture_output() as heard:\n"
        "    shout()\nassert heard.stdout == 'A\\n'",
    ),
    "written_file": Kind(
        "with open('out.json', 'w') as file:\n    json.dump([1], file)",
        "with open('out.json', 'w') as file:\n    json.dump([2], file)",
        "import shutil\nshutil.copy2('out.json', 'copy.json')\n"
        "assert json.load(open('copy.json')) == [1]",
    ),
    "database": Kind(
        "query = 'select sum(n) from t'",
        "query = 'select count(n) from t'",
        "import sqlite3\ndb = sqlite3.connect('t.db')\n"
        "db.executescript('create table t (n); insert into t values (5);')\n"
        "assert db.execute(query).fetchone() == (5,)",
    ),
    "helper_module": Kind("seven = 7", "seven = 8", "from tools.marks import same\nsame(seven, 7)"),
    "written_module": Kind(
        "%%writefile made.py\nvalue = 1",
        "%%writefile made.py\nvalue = 2",
        "import made\nassert made.value == 1",
    ),
    "source_text": Kind(
        "def total(x):\n    return sum(x)",
        "def total(x):\n    return sum([v for v in x])",
        "assert total([1]) == 1 and 'for' not in inspect.getsource(total)",
    ),
    "docstring_and_signature": Kind(
        "def scale(x, by=2):\n    'Scale x.'\n    return x * by",
        "def scale(x, by=2):\n    return x * by",
        "assert scale.__doc__ and inspect.signature(scale).parameters['by'].default == 2",
    ),
    "type": Kind(
        "def digits():\n    return [0, 1]",
        "def digits():\n    return range(2)",
        "assert isinstance(digits(), list)",
    ),
    "dtype": Kind(
        "grid = np.zeros(2, dtype=np.int8)", "grid = np.zeros(2)", "assert grid.dtype == np.int8"
    ),
    "identity": Kind(
        "def copied(v):\n    return list(v)",
        "def copied(v):\n    return v",
        "v = [1]\nassert copied(v) == v and copied(v) is not v",
    ),
    "name_set_by_a_test": Kind("one = 1", "one = 0", "res = 5\nassert one == 1"),
    "same_name_answered": Kind("res = 5", "res = 6", "assert res == 5"),
    "same_name_again": Kind("res = 7", "pass", "assert res == 7"),
    "unpacked_variables": Kind("low, high = 1, 2", "low, high = 2, 1", "assert low < high"),
    "state_between_tests": Kind("stack = [1, 2]", "stack = [2, 1]", "assert stack.pop() == 2"),
    "state_in_the_next_test": Kind("depth = len(stack)", "depth = 2", "assert depth == 1"),
    "function_defined_anew": Kind(
        "def total(x):\n    return sum(x) + 1",
        "def total(x):\n    return sum(x)",
        "assert total([1]) == 2",
    ),
    "unittest": Kind(
        "def half(x):\n    return x / 2",
        "def half(x):\n    return x // 2",
        "class Half(unittest.TestCase):\n    def test(self):\n"
        "        self.assertEqual(half(1), 0.5)\n"
        "outcome = unittest.TestResult()\nHalf('test').run(outcome)\n"
        "assert outcome.wasSuccessful()",
    ),
    "doctest": Kind(
        "def inc(x):\n    '''\n    >>> inc(1)\n    2\n    '''\n    return x + 1",
        "def inc(x):\n    '''\n    >>> inc(1)\n    2\n    '''\n    return x",
        "import doctest\n(found,) = doctest.DocTestFinder().find(inc, globs={'inc': inc})\n"
        "assert not doctest.DocTestRunner().run(found).failed",
    ),
    "partial_credit": Kind(
        "primes = [2, 3]", "primes = [2, 4]", "score = (2 in primes) + (3 in primes)\nscore"
    ),
    "value_only_shown": Kind(
        "mass = np.float64(0.25)", "mass = np.float64(-1)", "assert mass > 0\nmass"
    ),
    "value_silenced": Kind("size = 50", "size = 0", "assert size\nsize;"),
    "failure_on_stderr": Kind(
        "colour = 'red'",
        "colour = 'blue'",
        "if colour != 'red':\n    print('Wrong colour', file=sys.stderr)",
    ),
    "exit": Kind("def stay():\n    pass", "def stay():\n    sys.exit()", "stay()"),
    "hashed_answer": Kind(
        "choice = 'b'",
        "choice = 'c'",
        "import hashlib\nassert hashlib.md5(choice.encode()).hexdigest().startswith('92eb5f')",
    ),
    "names_that_exist": Kind("wanted = 1", "wnated = 1", "assert 'wanted' in globals()"),
    "coroutine": Kind(
        "async def later():\n    return 1",
        "async def later():\n    return 2",
        "assert await later() == 1",
    ),
    "timed": Kind(
        "def quick():\n    return 1", "def quick():\n    return 1 / 0", "%timeit -n1 -r1 quick()"
    ),
    "approx": Kind("third = 1 / 3", "third = 0.3", "assert third == pytest.approx(0.3333333)"),
    "star_import": Kind(
        "from numpy import *\nrows = sum([[1, 2]], axis=0)",
        "from numpy import *\nrows = sum([[1, 2]], axis=1)",
        "assert all(rows == [1, 2], axis=0)",
    ),
}
