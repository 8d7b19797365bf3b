import numpy as np
import pytest
from scipy import stats

from courselib.figures import axes, priors


def line(ax, start):
    (found,) = (each for each in ax.lines if each.get_label().startswith(start))
    return found.get_xydata().T


@pytest.mark.parametrize(
    ("a", "b"), [(5, 4), (2, 7), (1, 6), (6, 1), (0.5, 5.5), (5.5, 0.5), (1.01, 300)]
)
def test_the_mode_is_where_a_fine_grid_finds_the_peak(a, b):
    p = np.linspace(1e-9, 1 - 1e-9, 100_001)
    assert priors.beta_mode(a, b) == pytest.approx(p[stats.beta.logpdf(p, a, b).argmax()], abs=1e-5)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.5, 0.5)])
def test_a_flat_or_u_shaped_density_has_no_mode(a, b):
    with pytest.raises(ValueError, match="no single peak"):
        priors.beta_mode(a, b)


def test_each_prior_is_drawn_under_its_own_name():
    ax = priors.plot_beta_priors(axes(), [(1, 1), (2, 6)])
    p, density = line(ax, "Beta(2, 6)")
    assert density == pytest.approx(42 * p * (1 - p) ** 5)
    assert line(ax, "Beta(1, 1)")[1] == pytest.approx(1)


def test_the_posterior_is_the_normalised_product_of_the_curves_beside_it():
    ax = priors.plot_update(axes(), k=3, n=10, a=2, b=5)
    p, likelihood = line(ax, "likelihood")
    assert likelihood == pytest.approx(1320 * p**3 * (1 - p) ** 7)
    product = likelihood * line(ax, "prior")[1]
    assert line(ax, "posterior")[1] == pytest.approx(product / np.trapezoid(product, p), rel=1e-4)


def test_five_tosses_mark_four_sevenths_and_three_fifths():
    ax = priors.plot_update(axes(), k=3, n=5, a=2, b=2)
    assert line(ax, "MAP")[0] == pytest.approx([4 / 7])
    assert line(ax, "MLE")[0] == pytest.approx([3 / 5])


@pytest.mark.parametrize(("a", "b", "mode", "mean"), [(5, 4, 4 / 7, 5 / 9), (0.5, 5.5, 0, 1 / 12)])
def test_mode_and_mean_are_marked_apart(a, b, mode, mean):
    ax = priors.plot_mode_and_mean(axes(), a, b)
    assert line(ax, "mode")[0] == pytest.approx(mode)
    assert line(ax, "mean")[0] == pytest.approx(mean)


def test_the_pull_is_a_weighted_average_that_is_half_way_at_the_priors_worth():
    ax = priors.plot_pull(axes(), rate=0.4, priors=[(51, 151)])
    n, estimate = line(ax, "Beta")
    assert estimate == pytest.approx(0.25 + 0.15 * n / (n + 200))
    assert ax.lines[-1].get_xydata()[0] == pytest.approx([200, 0.325])


def test_forecasts_run_across_and_outcomes_up():
    ax = priors.plot_forecasts(axes(), [0.4, 0.1], [0.3, 0.2], [0.35, 0.15])
    assert line(ax, "MLE").tolist() == [[0.4, 0.1], [0.35, 0.15]]
    assert line(ax, "MAP").tolist() == [[0.3, 0.2], [0.35, 0.15]]


def test_the_widget_is_half_way_when_real_and_imaginary_trials_are_as_many():
    (ax,) = priors.explore_prior.figure(n=200, worth=200, centre=0.25).axes
    assert line(ax, "MAP")[0] == pytest.approx([0.325])
    assert "50% of the weight" in ax.get_title(loc="left")


@pytest.mark.parametrize("n", priors.explore_prior.controls["n"].values)
def test_a_prior_worth_nothing_leaves_the_mle_of_forty_per_cent(n):
    (ax,) = priors.explore_prior.figure(n=n, worth=0).axes
    assert line(ax, "MAP")[0] == pytest.approx([0.4])
    assert line(ax, "posterior") == pytest.approx(line(ax, "likelihood"))


@pytest.mark.parametrize(("log_odds", "peak"), [(False, 1 / 7), (True, np.log(2 / 7))])
def test_a_change_of_scale_keeps_the_area_and_moves_the_peak(log_odds, peak):
    ax = priors.plot_strips(axes(), 2, 7, log_odds=log_odds)
    x, density = line(ax, "density")
    assert np.trapezoid(density, x) == pytest.approx(1, abs=1e-3)
    assert x[density.argmax()] == pytest.approx(peak, abs=0.005)
    assert line(ax, "mode")[0] == pytest.approx([peak, peak])


def test_the_credible_interval_leaves_equal_tails():
    ax = priors.plot_credible_interval(axes(), a=1, b=6, span=(0, 1))
    shaded = ax.collections[0].get_paths()[0].vertices[:, 0]
    # Beta(1, 6) has the chance (1 - p)^6 of exceeding p.
    assert (1 - np.array([shaded.min(), shaded.max()])) ** 6 == pytest.approx([0.975, 0.025])
