import math

import numpy as np
import pytest
from scipy import special

import courselib as cl

HOURS = cl.datasets.aircondit().hours


@pytest.mark.parametrize("shift", [0, 1e4, 1e8])
def test_the_gamma_mean_has_its_standard_error_however_correlated_the_parameters(shift):
    fit = cl.mle(cl.gamma, HOURS + shift)
    mean = cl.delta_method(fit, lambda shape, rate: shape / rate)
    assert mean.se == pytest.approx(mean.estimate / math.sqrt(12 * fit.params["shape"]), rel=1e-6)


def test_a_predicted_probability_matches_the_gradient_by_hand():
    flights = cl.datasets.challenger()
    X = np.column_stack([np.ones(23), flights.temp])
    fit = cl.mle(cl.logistic_regression(X, ["a", "b"]), flights.fail)
    risk = cl.delta_method(fit, lambda **beta: special.expit(beta["a"] + 31 * beta["b"]))
    gradient = risk.estimate * (1 - risk.estimate) * np.array([1, 31])
    assert risk.se == pytest.approx(math.sqrt(gradient @ fit.cov @ gradient), rel=1e-8)
    assert np.ptp(risk.interval()) == pytest.approx(2 * 1.959963985 * risk.se)


def test_the_delta_method_refuses_a_zero_slope_and_an_unknown_name():
    fit = cl.mle(cl.bernoulli, [0, 1])
    with pytest.raises(cl.UndefinedError, match="slope of zero"):
        cl.delta_method(fit, lambda p: p * (1 - p))
    with pytest.raises(ValueError, match="no parameter 'q'"):
        cl.delta_method(fit, lambda q: q)


def test_the_bootstrap_of_a_mean_has_the_plug_in_standard_error():
    result = cl.bootstrap(np.mean, HOURS, n_resamples=10_000, rng=1)
    assert result.se == pytest.approx(HOURS.std() / math.sqrt(12), rel=0.03)
    low, high = result.interval(0.9)
    assert np.mean((low <= result.replicates) & (result.replicates <= high)) == pytest.approx(
        0.9, abs=0.002
    )


def test_the_parametric_bootstrap_finds_the_known_bias_of_a_rate():
    result = cl.bootstrap(
        lambda x: 1 / x.mean(), HOURS, model=cl.exponential, n_resamples=10_000, rng=2
    )
    assert result.bias == pytest.approx(result.estimate / 11, abs=4 * result.se / 100)


def test_the_bootstrap_keeps_rows_together():
    rows = np.column_stack([HOURS, HOURS + 1])
    assert cl.bootstrap(lambda x: np.diff(x).max(), rows, n_resamples=50, rng=3).se == 0
