import numpy as np
import pytest
from scipy import stats

import courselib as cl
from courselib.figures import axes
from courselib.figures.wilks import NULLS, explore_wilks, null_statistics, plot_null_histogram

CUT = stats.chi2.isf(0.05, 1)


def nonnegative_mean(x):
    return 2 * np.sum(stats.norm.logpdf(x, max(x.mean(), 0)) - stats.norm.logpdf(x))


FROM_RAW_DATA = {
    "exponential: rate = 1": lambda rng, n: (
        cl.lr_test(cl.exponential, rng.exponential(size=n), {"rate": 1}).statistic
    ),
    "two normal samples: equal means": lambda rng, n: (
        cl.equal_means_lr_test(*rng.normal(size=(2, n))).statistic
    ),
    "normal: mean = 0 and variance = 1": lambda rng, n: (
        cl.lr_test(cl.normal, rng.normal(size=n), {"mu": 0, "sigma2": 1}).statistic
    ),
    "normal, mean never negative: mean = 0": lambda rng, n: nonnegative_mean(rng.normal(size=n)),
    "uniform on (0, θ): θ = 1": lambda rng, n: (
        2 * n * -np.log(cl.mle(cl.uniform, rng.uniform(size=n)).params["theta"])
    ),
}


@pytest.mark.parametrize("null", NULLS)
def test_the_shortcut_has_the_distribution_of_the_statistic_on_raw_data(null):
    rng = np.random.default_rng(0)
    slow = [FROM_RAW_DATA[null](rng, 3) for _ in range(500)]
    assert stats.ks_2samp(slow, null_statistics(null, 3), method="asymp").pvalue > 0.001


@pytest.mark.parametrize(
    ("null", "n", "size"),
    [
        ("exponential: rate = 1", 1000, 0.05),
        ("two normal samples: equal means", 3, 0.131),
        ("two normal samples: equal means", 30, 0.055),
        ("normal: mean = 0 and variance = 1", 1000, np.exp(-CUT / 2)),
        ("normal, mean never negative: mean = 0", 10, 0.025),
        ("uniform on (0, θ): θ = 1", 2, np.exp(-CUT / 2)),
    ],
)
def test_the_red_dot_marks_the_true_size_of_the_chi_square_cut(null, n, size):
    right = explore_wilks.figure(null=null, n=n, df=1).axes[1]
    assert right.lines[-1].get_xydata()[1] == pytest.approx([CUT, size], abs=0.004)


def test_two_degrees_of_freedom_mend_the_point_null_on_two_parameters():
    right = explore_wilks.figure(null="normal: mean = 0 and variance = 1", n=1000, df=2).axes[1]
    _, simulated, predicted, _ = right.lines
    assert simulated.get_ydata() == pytest.approx(np.exp(-simulated.get_xdata() / 2), abs=0.006)
    assert predicted.get_ydata() == pytest.approx(np.exp(-predicted.get_xdata() / 2))


def test_histogram_shares_count_the_statistics_that_are_off_the_scale():
    ax = plot_null_histogram(axes(), [0.1, 0.2, 0.7, 50], df=2)
    assert list(ax.patches[0].get_data().values[:3]) == [0.5, 0.25, 0]
    assert ax.lines[0].get_ydata()[0] == pytest.approx(1 - np.exp(-0.25))


@pytest.mark.parametrize("null", NULLS)
def test_the_title_says_so_exactly_when_the_sample_size_changes_nothing(null):
    gap = stats.ks_2samp(null_statistics(null, 2), null_statistics(null, 1000)).statistic
    title = explore_wilks.figure(null=null, n=30).axes[0].get_title("left")
    assert title == ("n = 30: the same for every n" if gap < 0.006 else "n = 30")
