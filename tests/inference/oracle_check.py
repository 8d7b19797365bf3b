"""Compute, through the public API, everything that an oracle case expects."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import courselib as cl

FOLDER = Path(__file__).parent / "oracle"


def load(name):
    return json.loads((FOLDER / name).read_text(encoding="utf-8"))


def unless_undefined(compute):
    try:
        return compute()
    except cl.UndefinedError:
        return None


def describe_fit(fit, level):
    return {
        "params": dict(fit.params),
        "se": unless_undefined(lambda: fit.se) or dict.fromkeys(fit.params),
        "profile_ci": {name: fit.profile_interval(name, level) for name in fit.params},
        "loglik": fit.loglik,
        "boundary": fit.on_boundary,
    }


def mle(family, x, level, model=None):
    fit = cl.mle(model or getattr(cl, family), x)
    found = describe_fit(fit, level)
    derived = {
        "normal": ("sigma", "sigma2", lambda sigma2: sigma2**0.5),
        "gamma": ("scale", "rate", lambda rate: 1 / rate),
    }
    if family in derived:
        name, source, function = derived[family]
        delta = cl.delta_method(fit, function)
        found["params"][name], found["se"][name] = delta.estimate, delta.se
        found["profile_ci"][name] = sorted(map(function, found["profile_ci"][source]))
    return found


def posterior(family, x, prior_a, prior_b, model=None):
    if family == "bernoulli":
        prior, updated = stats.beta(prior_a, prior_b), cl.beta_bernoulli(x, prior_a, prior_b)
        a, b = updated.args
    else:
        prior = stats.gamma(prior_a, scale=1 / prior_b)
        updated = cl.gamma_poisson(x, prior_a, prior_b)
        a, b = updated.args[0], 1 / updated.kwds["scale"]
    model = model or getattr(cl, family)
    (mode,) = cl.map_estimate(model, x, prior).params.values()
    (maximum,) = cl.mle(model, x).params.values()
    return {
        "posterior_a": a,
        "posterior_b": b,
        "map": mode,
        "posterior_mean": updated.mean(),
        "mle": maximum,
    }


def one_param_test(family, x, theta0, model=None):
    model = model or getattr(cl, family)
    (name,) = model.names
    fit, null = cl.mle(model, x), {name: theta0}
    wald = unless_undefined(lambda: cl.wald_test(model, x, null))
    score, lr = cl.score_test(model, x, null), cl.lr_test(model, x, null)
    return {
        "estimate": fit.params[name],
        "se": unless_undefined(lambda: fit.se[name]),
        "wald_z": wald and wald.z,
        "wald_p": wald and wald.pvalue,
        "score_z": score.z,
        "score_p": score.pvalue,
        "lr_stat": lr.statistic,
        "lr_p": lr.pvalue,
    }


def two_sample_t(x, y):
    t, lr = cl.t_test(x, y), cl.equal_means_lr_test(x, y)
    return {
        "t": t.statistic,
        "df": t.df,
        "p": t.pvalue,
        "sigma2_full": lr.sigma2_full,
        "sigma2_null": lr.sigma2_null,
        "lr_stat": lr.statistic,
        "lr_p": lr.pvalue,
    }


def both_methods(test):
    found = {}
    for method in ("g", "pearson"):
        r = test(method=method)
        found |= {"df": r.df, f"{method}_stat": r.statistic, f"{method}_p": r.pvalue}
    return found


def gof(counts, probs, ddof):
    return both_methods(lambda method: cl.goodness_of_fit(counts, probs, ddof, method))


def table(table):
    found = both_methods(lambda method: cl.independence_test(table, method))
    found["min_expected"] = cl.independence_test(table).expected_freq.min()
    if np.shape(table) == (2, 2):
        yates = cl.independence_test(table, "pearson", correction=True)
        found |= {
            "yates_stat": yates.statistic,
            "yates_p": yates.pvalue,
            "fisher_p": cl.fisher_exact(table).pvalue,
            "fisher_p_less": cl.fisher_exact(table, "less").pvalue,
            "fisher_p_greater": cl.fisher_exact(table, "greater").pvalue,
            "sample_odds_ratio": cl.fisher_exact(table).statistic,
        }
    return found


def permutation(x, y):
    r = cl.permutation_test(x, y)
    return {
        "statistic": r.statistic,
        "n_extreme": r.n_extreme,
        "n_total": r.n_total,
        "p": r.pvalue,
        "p_less": cl.permutation_test(x, y, alternative="less").pvalue,
        "p_greater": cl.permutation_test(x, y, alternative="greater").pvalue,
    }


def regression_lrt(family, y, X, columns, null_columns):
    model = getattr(cl, f"{family}_regression")(X, names=columns)
    null = {name: 0 for j, name in enumerate(columns) if j not in null_columns}
    fit = unless_undefined(lambda: cl.mle(model, y))
    wald = unless_undefined(lambda: cl.wald_test(model, y, null))
    score, lr = cl.score_test(model, y, null), cl.lr_test(model, y, null)
    loglik_null = cl.mle(model, y, fixed=null).loglik
    found = {
        "mle_exists": fit is not None,
        "coef": fit and [fit.params[name] for name in columns],
        "se": fit and [fit.se[name] for name in columns],
        "loglik_null": loglik_null,
        "loglik_full": fit.loglik if fit else loglik_null + lr.statistic / 2,
        "df": lr.df,
        "lr_stat": lr.statistic,
        "lr_p": lr.pvalue,
        "wald_stat": wald and wald.statistic,
        "wald_p": wald and wald.pvalue,
        "score_stat": score.statistic,
        "score_p": score.pvalue,
    }
    if family == "linear":
        f, inflation = cl.f_test(model, y, null), math.sqrt(len(y) / (len(y) - len(columns)))
        unbiased = [se * inflation for se in found["se"]]
        found |= {"f_stat": f.statistic, "f_p": f.pvalue, "se_unbiased": unbiased}
    return found


KINDS = {
    "mle": mle,
    "map": posterior,
    "one_param_test": one_param_test,
    "two_sample_t": two_sample_t,
    "gof": gof,
    "table": table,
    "permutation": permutation,
    "regression_lrt": regression_lrt,
}


def assert_close(found, expected, rel, where="result"):
    """Relative error only, except for a statistic of zero; counts and flags must be equal."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key, value in expected.items():
            assert_close(found[key], value, rel, f"{where}.{key}")
    elif isinstance(expected, list | tuple):
        for j, (one, other) in enumerate(zip(found, expected, strict=True)):
            assert_close(one, other, rel, f"{where}[{j}]")
    elif expected is None or isinstance(found, int):
        assert found == expected, where
    else:
        margin = 1e-12 if found == 0 and where.endswith("stat") else 0  # R leaves 1e-24 for 0.
        assert found == pytest.approx(float(expected), rel=rel, abs=margin), (
            where,
            found,
            expected,
        )


def check(case, rel, **options):
    assert_close(KINDS[case["kind"]](**case["inputs"], **options), case["expected"], rel)
