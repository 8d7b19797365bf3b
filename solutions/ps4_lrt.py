"""Other right answers and known mistakes for ps4_lrt. `course build` proves each of them."""

import math
import statistics

import numpy as np
from scipy import optimize, special, stats

from courselib.grading.specimens import mistake, right

EQUIVALENT = {
    "rate_ratio_interval: reach = 50 -> reach = 51": "a wider bracket around the same root",
}


# 1. pooled_lr_test


def within_squares(y, z):
    within = len(y) * np.var(y) + len(z) * np.var(z)
    if within == 0:
        raise ValueError("no variation")
    return within


def student(y, z):
    m, n = len(y), len(z)
    pooled = within_squares(y, z) / (m + n - 2)
    t = (np.mean(y) - np.mean(z)) / np.sqrt(pooled * (1 / m + 1 / n))
    return t, 2 * stats.t.sf(abs(t), m + n - 2)


def variance_ratio(y, z):
    both = np.concatenate([y, z])
    return len(both) * np.var(both) / within_squares(y, z)


@right("pooled_lr_test")
def pooled_from_densities(y, z):
    y, z = np.array(y, dtype=float), np.array(z, dtype=float)
    if np.ptp(y) == 0 and np.ptp(z) == 0:
        raise ValueError("both samples are constant")
    both = np.concatenate([y, z])
    residuals = np.concatenate([y - y.mean(), z - z.mean()])
    full = stats.norm.logpdf(residuals, 0, residuals.std()).sum()
    null = stats.norm.logpdf(both, both.mean(), both.std()).sum()
    df = len(both) - 2
    t = (y.mean() - z.mean()) / np.sqrt(residuals @ residuals / df * len(both) / len(y) / len(z))
    return np.array([2 * (full - null), t, stats.f.sf(t**2, 1, df)])


@right("pooled_lr_test")
def pooled_in_plain_python(y, z):
    y, z = [float(v) for v in y], [float(v) for v in z]
    total = len(y) + len(z)
    within = 0
    for sample in (y, z):
        centre = statistics.fmean(sample)
        for value in sample:
            within += (value - centre) ** 2
    if len(set(y)) == len(set(z)) == 1:
        raise ValueError
    gap = statistics.fmean(y) - statistics.fmean(z)
    between = len(y) * len(z) / total * gap**2
    t = math.copysign(math.sqrt((total - 2) * between / within), gap)
    return [total * math.log(1 + between / within), t, 2 * stats.t.cdf(-abs(t), total - 2)]


@mistake(
    "pooled_lr_test",
    "leaves out the 2",
    "The statistic is half of what it should be: it is twice the log of the ratio.",
    lecture="7.3",
)
def pooled_without_two(y, z):
    statistic = (len(y) + len(z)) / 2 * np.log(variance_ratio(y, z))
    t, pvalue = student(y, z)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "subtracts the fits the wrong way round",
    "The statistic has the wrong sign: the full fit can never be worse than the null fit.",
    lecture="7.3",
)
def pooled_upside_down(y, z):
    statistic = (len(y) + len(z)) * np.log(1 / variance_ratio(y, z))
    t, pvalue = student(y, z)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "uses logs to base 10",
    "This looks like a log to base 10; the statistic uses natural logs.",
    lecture="7.3",
)
def pooled_base_ten(y, z):
    statistic = (len(y) + len(z)) * np.log10(variance_ratio(y, z))
    t, pvalue = student(y, z)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "returns the ratio, not its log",
    "This is the likelihood ratio itself, not twice its log.",
    lecture="7.3",
)
def pooled_ratio_itself(y, z):
    statistic = variance_ratio(y, z) ** ((len(y) + len(z)) / 2)
    t, pvalue = student(y, z)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "does not refit the variance",
    "The null fit seems to keep the full fit's variance; it is entitled to its own.",
    lecture="7.5",
)
def pooled_frozen_variance(y, z):
    both, within = np.concatenate([y, z]), within_squares(y, z)
    variance = within / len(both)
    full = -within / (2 * variance)
    null = -np.sum((both - both.mean()) ** 2) / (2 * variance)
    return 2 * (full - null), *student(y, z)


@mistake(
    "pooled_lr_test",
    "takes the midpoint as the common mean",
    "The midpoint of the two means is the null fit only when the groups have the same size.",
    lecture="7.8",
)
def pooled_midpoint(y, z):
    both = np.concatenate([y, z])
    centre = (np.mean(y) + np.mean(z)) / 2
    statistic = len(both) * np.log(np.sum((both - centre) ** 2) / within_squares(y, z))
    return statistic, *student(y, z)


@mistake(
    "pooled_lr_test",
    "uses one group's size as the exponent",
    "This uses the size of y where both sizes matter, so it suits only equal groups.",
    lecture="7.8",
)
def pooled_exponent_of_y(y, z):
    statistic = 2 * len(y) * np.log(variance_ratio(y, z))
    t, pvalue = student(y, z)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "uses one group's size as the exponent",
    "This uses the size of z where both sizes matter, so it suits only equal groups.",
    lecture="7.8",
)
def pooled_exponent_of_z(y, z):
    statistic = 2 * len(z) * np.log(variance_ratio(y, z))
    t, pvalue = student(y, z)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "puts unbiased variances in the ratio",
    "These look like unbiased variances; a likelihood ratio compares the MLEs.",
    lecture="7.5",
)
def pooled_unbiased_variances(y, z):
    both = np.concatenate([y, z])
    full = within_squares(y, z) / (len(both) - 2)
    return len(both) * np.log(np.var(both, ddof=1) / full), *student(y, z)


@mistake(
    "pooled_lr_test",
    "uses Welch's t",
    "This t gives each group its own variance, as Welch's does; the model has one for both.",
    lecture="7.8",
)
def pooled_welch_error(y, z):
    statistic = (len(y) + len(z)) * np.log(variance_ratio(y, z))
    error = np.sqrt(np.var(y, ddof=1) / len(y) + np.var(z, ddof=1) / len(z))
    t = (np.mean(y) - np.mean(z)) / error
    pvalue = 2 * stats.t.sf(abs(t), len(y) + len(z) - 2)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "uses Welch's t",
    "This t gives each group its own variance, as Welch's does; the model has one for both.",
    lecture="7.8",
)
def pooled_welch_test(y, z):
    statistic = (len(y) + len(z)) * np.log(variance_ratio(y, z))
    a, b = np.var(y, ddof=1) / len(y), np.var(z, ddof=1) / len(z)
    t = (np.mean(y) - np.mean(z)) / np.sqrt(a + b)
    pvalue = 2 * stats.t.sf(abs(t), (a + b) ** 2 / (a**2 / (len(y) - 1) + b**2 / (len(z) - 1)))
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "divides by the standard deviation",
    "This t divides by a standard deviation, not by the standard error of the difference.",
    lecture="7.7",
)
def pooled_unscaled(y, z):
    statistic = (len(y) + len(z)) * np.log(variance_ratio(y, z))
    t = (np.mean(y) - np.mean(z)) / np.sqrt(within_squares(y, z) / (len(y) + len(z)))
    pvalue = 2 * stats.t.sf(abs(t), len(y) + len(z) - 2)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "counts one tail",
    "This p-value counts one tail; a difference of either sign is evidence.",
    lecture="5.7",
)
def pooled_one_tail(y, z):
    statistic = (len(y) + len(z)) * np.log(variance_ratio(y, z))
    t, _ = student(y, z)
    pvalue = stats.t.sf(abs(t), len(y) + len(z) - 2)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "forgets that t can be negative",
    "The p-value goes wrong when t is negative; t and -t are equally extreme.",
    lecture="5.7",
)
def pooled_signed_tail(y, z):
    statistic = (len(y) + len(z)) * np.log(variance_ratio(y, z))
    t, _ = student(y, z)
    pvalue = 2 * stats.t.sf(t, len(y) + len(z) - 2)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "takes the p-value from the chi-square",
    "This p-value is the chi-square approximation; the problem asks for the exact one.",
    lecture="7.9",
)
def pooled_chi_square(y, z):
    statistic = (len(y) + len(z)) * np.log(variance_ratio(y, z))
    t, _ = student(y, z)
    pvalue = stats.chi2.sf(statistic, 1)
    return statistic, t, pvalue


@mistake(
    "pooled_lr_test",
    "takes 1 - cdf",
    "A tail found by subtracting from 1 rounds to zero; ask for the upper tail itself.",
    lecture="6.3",
)
def pooled_one_minus_cdf(y, z):
    statistic = (len(y) + len(z)) * np.log(variance_ratio(y, z))
    t, _ = student(y, z)
    pvalue = 2 * (1 - stats.t.cdf(abs(t), len(y) + len(z) - 2))
    return statistic, t, pvalue


# 3. equal_rates_test


def poisson_loglik(counts, rate):
    return np.sum(special.xlogy(counts, rate) - rate - special.gammaln(np.add(counts, 1)))


@right("equal_rates_test")
def rates_from_logpmf(groups):
    common = np.concatenate(groups).mean()
    gain = 0
    for group in groups:
        gain += stats.poisson.logpmf(group, np.mean(group)).sum()
        gain -= stats.poisson.logpmf(group, common).sum()
    return 2 * gain, len(groups) - 1, stats.chi2(len(groups) - 1).sf(2 * gain)


@right("equal_rates_test")
def rates_as_a_g_test(groups):
    insects = sum(sum(group) for group in groups)
    size = sum(len(group) for group in groups)
    g = 0.0
    for group in groups:
        if sum(group) > 0:
            g += 2 * sum(group) * math.log(sum(group) / (insects * len(group) / size))
    df = len(groups) - 1
    return [g, float(df), special.gammaincc(df / 2, max(g, 0) / 2)]


@mistake(
    "equal_rates_test",
    "leaves out the 2",
    "The statistic is half of what it should be: it is twice the log of the ratio.",
    lecture="7.3",
)
def rates_without_two(groups):
    everything = np.concatenate(groups)
    full = sum(poisson_loglik(group, np.mean(group)) for group in groups)
    statistic = full - poisson_loglik(everything, everything.mean())
    df = len(groups) - 1
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "equal_rates_test",
    "subtracts the fits the wrong way round",
    "The statistic has the wrong sign: the full fit can never be worse than the null fit.",
    lecture="7.3",
)
def rates_swapped(groups):
    everything = np.concatenate(groups)
    full = sum(poisson_loglik(group, np.mean(group)) for group in groups)
    statistic = 2 * (poisson_loglik(everything, everything.mean()) - full)
    df = len(groups) - 1
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "equal_rates_test",
    "hides a negative statistic",
    "The statistic is always 0. Is a negative one being clipped, with the two fits swapped?",
    lecture="7.3",
)
def rates_swapped_and_clipped(groups):
    everything = np.concatenate(groups)
    full = sum(poisson_loglik(group, np.mean(group)) for group in groups)
    statistic = max(0, 2 * (poisson_loglik(everything, everything.mean()) - full))
    df = len(groups) - 1
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "equal_rates_test",
    "always uses one degree of freedom",
    "One degree of freedom suits two groups only; count what the null takes away.",
    lecture="8.4",
)
def rates_one_df(groups):
    everything = np.concatenate(groups)
    full = sum(poisson_loglik(group, np.mean(group)) for group in groups)
    statistic = 2 * (full - poisson_loglik(everything, everything.mean()))
    df = 1
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "equal_rates_test",
    "counts the full model's parameters",
    "This df counts all the full model's parameters, but the null model has one too.",
    lecture="8.4",
)
def rates_full_df(groups):
    everything = np.concatenate(groups)
    full = sum(poisson_loglik(group, np.mean(group)) for group in groups)
    statistic = 2 * (full - poisson_loglik(everything, everything.mean()))
    df = len(groups)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "equal_rates_test",
    "averages the groups' rates",
    "The plain average of the rates is the null fit only when the groups have the same size.",
    lecture="7.8",
)
def rates_mean_of_means(groups):
    everything = np.concatenate(groups)
    full = sum(poisson_loglik(group, np.mean(group)) for group in groups)
    statistic = 2 * (full - poisson_loglik(everything, np.mean([np.mean(g) for g in groups])))
    df = len(groups) - 1
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "equal_rates_test",
    "returns Pearson's statistic",
    "This is Pearson's statistic, which is close to the likelihood ratio's but not the same.",
    lecture="9.2",
)
def rates_pearson(groups):
    common = np.mean(np.concatenate(groups))
    statistic = sum((np.sum(g) - len(g) * common) ** 2 / (len(g) * common) for g in groups)
    return statistic, len(groups) - 1, stats.chi2.sf(statistic, len(groups) - 1)


@mistake(
    "equal_rates_test",
    "NaN for a group of zeros",
    "A group of zeros has given 0 times log 0; think what it adds to the log-likelihood.",
    lecture="2.5",
)
def rates_log_of_zero(groups):
    common = np.mean(np.concatenate(groups))
    statistic = 2 * sum(np.sum(group) * np.log(np.mean(group) / common) for group in groups)
    return statistic, len(groups) - 1, stats.chi2.sf(statistic, len(groups) - 1)


@mistake(
    "equal_rates_test",
    "takes 1 - cdf",
    "A tail found by subtracting from 1 rounds to zero; ask for the upper tail itself.",
    lecture="6.3",
)
def rates_one_minus_cdf(groups):
    everything = np.concatenate(groups)
    full = sum(poisson_loglik(group, np.mean(group)) for group in groups)
    statistic = 2 * (full - poisson_loglik(everything, everything.mean()))
    df = len(groups) - 1
    return statistic, df, 1 - stats.chi2.cdf(statistic, df)


@mistake(
    "equal_rates_test",
    "multiplies the likelihood out",
    "A product of many probabilities underflows to zero; add their logs.",
    lecture="1.5",
)
def rates_product(groups):
    everything = np.concatenate(groups)
    full = np.prod([stats.poisson.pmf(group, np.mean(group)).prod() for group in groups])
    statistic = 2 * np.log(full / stats.poisson.pmf(everything, everything.mean()).prod())
    return statistic, len(groups) - 1, stats.chi2.sf(statistic, len(groups) - 1)


# 4. rate_ratio_interval


def ratio_profile(x, y, ratio):
    rate = (np.sum(x) + np.sum(y)) / (len(x) * ratio + len(y))
    return poisson_loglik(x, ratio * rate) + poisson_loglik(y, rate)


def ratios_within(x, y, depth, curve=ratio_profile):
    top = poisson_loglik(x, np.mean(x)) + poisson_loglik(y, np.mean(y))
    peak = np.log((np.mean(x) + 1e-10) / (np.mean(y) + 1e-10))

    def height(u):
        return curve(x, y, np.exp(u)) - top + depth

    low = np.exp(optimize.brentq(height, -30, peak)) if np.any(x) else 0
    high = np.exp(optimize.brentq(height, peak, 30)) if np.any(y) else np.inf
    return low, high


@right("rate_ratio_interval")
def ratio_refitted_numerically(x, y, level=0.95):
    m, n, a, b = len(x), len(y), float(sum(x)), float(sum(y))

    def loglik(rate_x, rate_y):
        return special.xlogy(a, rate_x) - m * rate_x + special.xlogy(b, rate_y) - n * rate_y

    def height(u):
        fit = optimize.minimize_scalar(
            lambda v: -loglik(math.exp(u + v), math.exp(v)), bounds=(-40, 15), method="bounded"
        )
        return -fit.fun - loglik(a / m, b / n) + stats.norm.isf((1 - level) / 2) ** 2 / 2

    peak = -18 if a == 0 else 18 if b == 0 else math.log(a * n / (b * m))
    low = math.exp(optimize.brentq(height, -18, peak, xtol=1e-5)) if a else 0.0
    high = math.exp(optimize.brentq(height, peak, 18, xtol=1e-5)) if b else math.inf
    return [low, high]


@right("rate_ratio_interval")
def ratio_by_bisection(x, y, level=0.95):
    a, b = int(sum(x)), int(sum(y))
    cut = stats.chi2.isf(1 - level, 1)

    def rejected(p):
        total = 0
        for seen, chance in [(a, p), (b, 1 - p)]:
            if seen:
                total += 2 * seen * math.log(seen / ((a + b) * chance))
        return total > cut

    def edge(outside):
        inside = a / (a + b)
        for _ in range(50):
            middle = (inside + outside) / 2
            if rejected(middle):
                outside = middle
            else:
                inside = middle
        return inside / (1 - inside) * len(y) / len(x)

    return edge(0) if a else 0, edge(1) if b else float("inf")


@right("rate_ratio_interval")
def ratio_on_its_own_scale(x, y, level=0.95):
    top = poisson_loglik(x, np.mean(x)) + poisson_loglik(y, np.mean(y))
    cut = stats.chi2.ppf(level, 1)

    def gap(ratio):
        return 2 * (top - ratio_profile(x, y, ratio)) - cut

    if sum(x) == 0 and sum(y) == 0:
        return 0, np.inf
    if sum(x) == 0:
        return 0, optimize.brentq(gap, 1e-7, 1e7)
    if sum(y) == 0:
        return optimize.brentq(gap, 1e-7, 1e7), np.inf
    best = np.mean(x) / np.mean(y)
    return np.array([optimize.brentq(gap, 1e-7, best), optimize.brentq(gap, best, 1e7)])


@mistake(
    "rate_ratio_interval",
    "cuts the profile twice too deep",
    "The interval is too wide: the chi-square cut applies to twice the drop.",
    lecture="8.6",
)
def ratio_cut_not_halved(x, y, level=0.95):
    return ratios_within(x, y, stats.chi2.ppf(level, 1))


@mistake(
    "rate_ratio_interval",
    "cuts the profile half as deep",
    "The interval is too narrow: the factor of 2 seems to be allowed for twice.",
    lecture="8.6",
)
def ratio_cut_halved_twice(x, y, level=0.95):
    return ratios_within(x, y, stats.chi2.ppf(level, 1) / 4)


@mistake(
    "rate_ratio_interval",
    "does not refit along the profile",
    "The rate r seems to stay at its MLE; a profile refits it at every ratio.",
    lecture="8.5",
)
def ratio_frozen_rate(x, y, level=0.95):
    def frozen(x, y, ratio):
        rate = np.mean(y) + 1e-10
        return poisson_loglik(x, ratio * rate) + poisson_loglik(y, rate)

    return ratios_within(x, y, stats.chi2.ppf(level, 1) / 2, frozen)


@mistake(
    "rate_ratio_interval",
    "splits the level between two tails",
    "The cut is too high: one tail of the chi-square already covers both directions.",
    lecture="8.6",
)
def ratio_two_tailed_cut(x, y, level=0.95):
    return ratios_within(x, y, stats.chi2.ppf((1 + level) / 2, 1) / 2)


@mistake(
    "rate_ratio_interval",
    "takes the cut from the wrong tail",
    "The interval is far too narrow; check which tail of the chi-square gives the cut.",
    lecture="8.6",
)
def ratio_wrong_tail(x, y, level=0.95):
    return ratios_within(x, y, stats.chi2.ppf(1 - level, 1) / 2)


@mistake(
    "rate_ratio_interval",
    "counts the nuisance parameter in df",
    "The cut seems to use two degrees of freedom, but only the ratio is being tested.",
    lecture="8.4",
)
def ratio_two_df(x, y, level=0.95):
    return ratios_within(x, y, stats.chi2.ppf(level, 2) / 2)


@mistake(
    "rate_ratio_interval",
    "ignores the level",
    "This is the 95% interval, whatever level is asked for.",
    lecture="8.6",
)
def ratio_fixed_level(x, y, level=0.95):
    return ratios_within(x, y, 3.841459 / 2)


@mistake(
    "rate_ratio_interval",
    "ignores the samples' sizes",
    "This compares totals, not rates: the samples may differ in size.",
    lecture="8.5",
)
def ratio_of_totals(x, y, level=0.95):
    return ratios_within([np.sum(x)], [np.sum(y)], stats.chi2.ppf(level, 1) / 2)


@mistake(
    "rate_ratio_interval",
    "inverts the ratio",
    "This is the interval for the rate of y over that of x, the other way up.",
    lecture="8.6",
)
def ratio_inverted(x, y, level=0.95):
    return ratios_within(y, x, stats.chi2.ppf(level, 1) / 2)


@mistake(
    "rate_ratio_interval",
    "returns a Wald interval",
    "This is a Wald interval for the log ratio; the profile interval cuts the real curve.",
    lecture="8.6",
)
def ratio_wald(x, y, level=0.95):
    margin = stats.norm.ppf((1 + level) / 2) * np.sqrt(1 / np.sum(x) + 1 / np.sum(y))
    ratio = np.mean(x) / np.mean(y)
    return ratio * np.exp(-margin), ratio * np.exp(margin)


# 5. poisson_fit_test


def cell_counts(counts, starts):
    if len(starts) < 3:
        raise ValueError("too few cells")
    return np.histogram(counts, [*starts, np.inf])[0]


def cell_chances(starts, rate):
    return -np.diff(stats.poisson.sf(np.subtract(starts, 1), rate), append=0)


def g_of(observed, expected):
    return 2 * np.sum(special.xlogy(observed, observed / expected))


@right("poisson_fit_test")
def fit_cell_by_cell(counts, starts):
    if len(starts) <= 2:
        raise ValueError("no degrees of freedom")
    rate, g = sum(counts) / len(counts), 0
    for i, first in enumerate(starts):
        stop = starts[i + 1] if i + 1 < len(starts) else 500
        seen = len([count for count in counts if first <= count < stop])
        logs = [k * math.log(rate) - rate - math.lgamma(k + 1) for k in range(first, stop)]
        if seen > 0:
            g += 2 * seen * math.log(seen / (len(counts) * sum(map(math.exp, logs))))
    return [g, len(starts) - 2, stats.chi2.sf(g, len(starts) - 2)]


@right("poisson_fit_test")
def fit_by_two_multinomials(counts, starts):
    cells, n = len(starts), len(counts)
    if cells - 1 - 1 < 1:
        raise ValueError
    observed = np.bincount(np.searchsorted(starts, counts, side="right") - 1, minlength=cells)
    below = stats.poisson.cdf(np.array(starts) - 1, np.mean(counts))
    chances = np.append(np.diff(below), stats.poisson.sf(starts[-1] - 1, np.mean(counts)))
    seen = observed > 0
    full = observed[seen] @ np.log(observed[seen] / n)
    null = observed[seen] @ np.log(chances[seen])
    return 2 * (full - null), cells - 2, stats.chi2.sf(2 * (full - null), cells - 2)


@mistake(
    "poisson_fit_test",
    "ignores the fitted parameter in df",
    "The degrees of freedom do not allow for the rate, which was fitted to these data.",
    lecture="9.3",
)
def fit_forgets_the_rate(counts, starts):
    observed = cell_counts(counts, starts)
    expected = len(counts) * cell_chances(starts, np.mean(counts))
    g, df = g_of(observed, expected), len(starts) - 1
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "returns Pearson's statistic",
    "This is Pearson's statistic, which is close to the likelihood ratio's but not the same.",
    lecture="9.2",
)
def fit_pearson(counts, starts):
    observed = cell_counts(counts, starts)
    expected = len(counts) * cell_chances(starts, np.mean(counts))
    g, df = np.sum((observed - expected) ** 2 / expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "leaves out the 2",
    "The statistic is half of what it should be: it is twice the log of the ratio.",
    lecture="7.3",
)
def fit_without_two(counts, starts):
    observed = cell_counts(counts, starts)
    expected = len(counts) * cell_chances(starts, np.mean(counts))
    g, df = np.sum(special.xlogy(observed, observed / expected)), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "NaN for an empty cell",
    "An empty cell has made the statistic NaN; think what it adds to the log-likelihood.",
    lecture="9.5",
)
def fit_log_of_zero(counts, starts):
    observed = cell_counts(counts, starts)
    expected = len(counts) * cell_chances(starts, np.mean(counts))
    g, df = 2 * np.sum(observed * np.log(observed / expected)), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "uses probabilities as expected counts",
    "This compares counts with probabilities, not with expected counts.",
    lecture="9.3",
)
def fit_probabilities(counts, starts):
    observed = cell_counts(counts, starts)
    expected = cell_chances(starts, np.mean(counts))
    g, df = g_of(observed, expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "rounds the expected counts",
    "The expected counts seem to be rounded, but they need not be whole numbers.",
    lecture="9.3",
)
def fit_rounded(counts, starts):
    observed = cell_counts(counts, starts)
    expected = np.round(len(counts) * cell_chances(starts, np.mean(counts)))
    g, df = g_of(observed, expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "has no tail cell",
    "The last cell takes only its first value; it must take the whole tail.",
    lecture="9.3",
)
def fit_last_cell_exact(counts, starts):
    observed = cell_counts(counts, starts)
    expected = len(counts) * cell_chances(starts, np.mean(counts))
    expected[-1] = len(counts) * stats.poisson.pmf(starts[-1], np.mean(counts))
    g, df = g_of(observed, expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "has no tail cell",
    "The last cell stops at the largest count seen; it must take the whole tail.",
    lecture="9.3",
)
def fit_stops_with_the_data(counts, starts):
    observed = cell_counts(counts, starts)
    edges = np.array([*starts, max(*counts, starts[-1]) + 1])
    expected = len(counts) * np.diff(stats.poisson.cdf(edges - 1, np.mean(counts)))
    g, df = g_of(observed, expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "starts the tail one too late",
    "The last cell's probability leaves out its first value: sf(k) means more than k.",
    lecture="9.3",
)
def fit_tail_off_by_one(counts, starts):
    observed = cell_counts(counts, starts)
    expected = len(counts) * cell_chances(starts, np.mean(counts))
    expected[-1] = len(counts) * stats.poisson.sf(starts[-1], np.mean(counts))
    g, df = g_of(observed, expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "shifts the cells by one",
    "Each cell's probability seems to be shifted by one value: cdf(k) includes k.",
    lecture="9.3",
)
def fit_cells_off_by_one(counts, starts):
    observed = cell_counts(counts, starts)
    expected = len(counts) * cell_chances(np.add(starts, 1), np.mean(counts))
    g, df = g_of(observed, expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "poisson_fit_test",
    "takes 1 - cdf",
    "A tail found by subtracting from 1 rounds to zero; ask for the upper tail itself.",
    lecture="6.3",
)
def fit_one_minus_cdf(counts, starts):
    observed = cell_counts(counts, starts)
    below = stats.poisson.cdf(np.subtract(starts, 1), np.mean(counts))
    expected = len(counts) * np.diff(below, append=1)
    g, df = g_of(observed, expected), len(starts) - 2
    return g, df, stats.chi2.sf(g, df)


# 6. table_g_test


def family_tables(table, families):
    table = np.array(table, dtype=float)
    labels = np.array(families or [0] * len(table))
    parts = [table[labels == label] for label in np.unique(labels)]
    parts = [part[np.ix_(part.sum(axis=1) > 0, part.sum(axis=0) > 0)] for part in parts]
    parts = [part for part in parts if min(part.shape) > 1]
    if not parts:
        raise ValueError("nothing to test")
    return parts


def under_independence(part):
    return np.outer(part.sum(axis=1), part.sum(axis=0)) / part.sum()


@right("table_g_test")
def table_by_scipy(table, families=None):
    tests = [
        stats.chi2_contingency(part, correction=False, lambda_="log-likelihood")
        for part in family_tables(table, families)
    ]
    g, df = sum(test.statistic for test in tests), sum(test.dof for test in tests)
    return g, df, stats.chi2.sf(g, df)


@right("table_g_test")
def table_by_logliks(table, families=None):
    def best(counts):
        return sum(count * math.log(count / sum(counts)) for count in counts if count)

    members = {}
    for i, row in enumerate(table):
        if any(row):
            members.setdefault(families[i] if families else 0, []).append([int(v) for v in row])
    gain = df = 0
    for rows in members.values():
        merged = [sum(column) for column in zip(*rows, strict=True)]
        free = len([total for total in merged if total]) - 1
        gain += sum(best(row) for row in rows) - best(merged)
        df += len(rows) * free - free
    if df < 1:
        raise ValueError("no degrees of freedom")
    return [2 * gain, df, stats.chi2.sf(2 * gain, df)]


@mistake(
    "table_g_test",
    "leaves Yates's correction on",
    "This has Yates's correction, which SciPy applies to a 2 x 2 table unless told not to.",
    lecture="9.5",
)
def table_yates(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        g += stats.chi2_contingency(part, lambda_="log-likelihood").statistic
        df += (part.shape[0] - 1) * (part.shape[1] - 1)
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "takes SciPy's default test",
    "This is SciPy's default: Pearson's statistic, with Yates's correction on 2 x 2 tables.",
    lecture="9.5",
)
def table_scipy_defaults(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        g += stats.chi2_contingency(part).statistic
        df += (part.shape[0] - 1) * (part.shape[1] - 1)
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "returns Pearson's statistic",
    "This is Pearson's statistic, which is close to the likelihood ratio's but not the same.",
    lecture="9.2",
)
def table_pearson(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        g += np.sum((part - under_independence(part)) ** 2 / under_independence(part))
        df += (part.shape[0] - 1) * (part.shape[1] - 1)
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "leaves out the 2",
    "The statistic is half of what it should be: it is twice the log of the ratio.",
    lecture="7.3",
)
def table_without_two(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        g += np.sum(special.xlogy(part, part / under_independence(part)))
        df += (part.shape[0] - 1) * (part.shape[1] - 1)
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "NaN for an empty cell",
    "An empty cell has made the statistic NaN; think what it adds to the log-likelihood.",
    lecture="9.5",
)
def table_log_of_zero(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        g += 2 * np.sum(part * np.log(part / under_independence(part)))
        df += (part.shape[0] - 1) * (part.shape[1] - 1)
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "takes df as cells less one",
    "This df counts the full model's parameters, but the null model has some too.",
    lecture="9.4",
)
def table_cells_less_one(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        g += g_of(part, under_independence(part))
        df += part.size - 1
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "always uses one degree of freedom",
    "One degree of freedom suits a 2 x 2 table only; count what the null takes away.",
    lecture="9.4",
)
def table_one_df(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        g += g_of(part, under_independence(part))
        df = 1
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "counts empty rows and columns in df",
    "The degrees of freedom count empty rows or columns, which carry no information.",
    lecture="9.5",
)
def table_counts_empty_lines(table, families=None):
    g = sum(g_of(part, under_independence(part)) for part in family_tables(table, families))
    df = (len(table) - len(set(families or [0]))) * (len(table[0]) - 1)
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "ignores the families",
    "This tests that all the rows are alike; the null fit may differ between families.",
    lecture="9.4",
)
def table_one_family(table, families=None):
    g = df = 0
    for part in family_tables(table, None):
        g += g_of(part, under_independence(part))
        df += (part.shape[0] - 1) * (part.shape[1] - 1)
    return g, df, stats.chi2.sf(g, df)


@mistake(
    "table_g_test",
    "overflows 32-bit integers",
    "A product of two totals seems to have overflowed a 32-bit integer.",
    lecture="9.4",
)
def table_integer_totals(table, families=None):
    g = df = 0
    for part in family_tables(table, families):
        cells = part.astype(np.asarray(table).dtype)
        expected = np.outer([sum(row) for row in cells], sum(cells)) / part.sum()
        g += g_of(part, expected)
        df += (part.shape[0] - 1) * (part.shape[1] - 1)
    return g, df, stats.chi2.sf(g, df)


# 7. regression_lr_test


def complete_rows(X, y):
    keep = np.isfinite(X).all(axis=1) & np.isfinite(y)
    return X[keep], y[keep]


def newton_fit(X, y, penalty=0):
    beta = np.linalg.lstsq(X, np.log(y + 0.5))[0]
    for _ in range(20):
        mean = np.exp(X @ beta)
        information = X.T @ (mean[:, None] * X) + penalty * np.eye(len(beta))
        beta = beta + np.linalg.solve(information, X.T @ (y - mean) - penalty * beta)
    return beta


def fitted_loglik(X, y, penalty=0):
    return poisson_loglik(y, np.exp(X @ newton_fit(X, y, penalty)))


@right("regression_lr_test")
def regression_by_newton(X, y, tested):
    X, y = complete_rows(X, y)
    statistic = 2 * (fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@right("regression_lr_test")
def regression_without_gradient(X, y, tested):
    rows = [i for i in range(len(y)) if not np.isnan([*X[i], y[i]]).any()]
    kept = [j for j in range(X.shape[1]) if j not in tested]

    def deviance(design):
        def objective(beta):
            return -stats.poisson.logpmf(y[rows], np.exp(design @ beta)).sum()

        return 2 * optimize.minimize(objective, [0] * design.shape[1]).fun

    statistic = max(0, deviance(X[rows][:, kept]) - deviance(X[rows]))
    return [statistic, len(tested), stats.chi2.sf(statistic, len(tested))]


@right("regression_lr_test")
def regression_with_bounds(X, y, tested):
    X, y = complete_rows(X, y)

    def loss(beta):
        return np.sum(np.exp(X @ beta) - y * (X @ beta))

    start = np.append(np.log(y.mean()), np.zeros(X.shape[1] - 1))
    bounds = [(0, 0) if j in tested else (None, None) for j in range(X.shape[1])]
    null = optimize.minimize(loss, start, method="L-BFGS-B", bounds=bounds)
    full = optimize.minimize(loss, null.x, method="L-BFGS-B")
    statistic = 2 * (null.fun - full.fun)
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


@right("regression_lr_test")
def regression_by_nelder_mead(X, y, tested):
    X, y = complete_rows(X, y)

    def least_loss(design):
        def loss(beta):
            return np.sum(np.exp(design @ beta) - y * (design @ beta))

        return optimize.minimize(loss, np.zeros(design.shape[1]), method="Nelder-Mead").fun

    statistic = 2 * (least_loss(np.delete(X, tested, axis=1)) - least_loss(X))
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


@right("regression_lr_test")
def regression_by_powell(X, y, tested):
    X, y = complete_rows(X, y)

    def least_loss(design):
        def loss(beta):
            return np.sum(np.exp(design @ beta) - y * (design @ beta))

        return optimize.minimize(loss, np.zeros(design.shape[1]), method="Powell").fun

    statistic = 2 * (least_loss(np.delete(X, tested, axis=1)) - least_loss(X))
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


@mistake(
    "regression_lr_test",
    "leaves out the 2",
    "The statistic is half of what it should be: it is twice the log of the ratio.",
    lecture="7.3",
)
def regression_without_two(X, y, tested):
    X, y = complete_rows(X, y)
    statistic = fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y)
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "subtracts the fits the wrong way round",
    "The statistic has the wrong sign. Remember that a minimiser reports minus the maximum.",
    lecture="7.3",
)
def regression_swapped(X, y, tested):
    X, y = complete_rows(X, y)
    statistic = -2 * (fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "always uses one degree of freedom",
    "One degree of freedom suits one coefficient only; count what the null takes away.",
    lecture="9.8",
)
def regression_one_df(X, y, tested):
    X, y = complete_rows(X, y)
    statistic = 2 * (fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y))
    df = 1
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "counts the full model's parameters",
    "This df counts all the coefficients, not those that the null takes away.",
    lecture="8.4",
)
def regression_full_df(X, y, tested):
    X, y = complete_rows(X, y)
    statistic = 2 * (fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y))
    df = X.shape[1]
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "counts every predictor",
    "This df counts every column but the intercept; count only those that are tested.",
    lecture="9.8",
)
def regression_predictors_df(X, y, tested):
    X, y = complete_rows(X, y)
    statistic = 2 * (fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y))
    df = X.shape[1] - 1
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "does not refit the other coefficients",
    "The other coefficients seem to keep their full-model values; the null refits them.",
    lecture="8.5",
)
def regression_frozen(X, y, tested):
    X, y = complete_rows(X, y)
    beta = newton_fit(X, y)
    beta[tested] = 0
    statistic = 2 * (fitted_loglik(X, y) - poisson_loglik(y, np.exp(X @ beta)))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "drops every predictor",
    "The null fit seems to keep only the intercept; it should lose just the tested columns.",
    lecture="9.8",
)
def regression_intercept_only(X, y, tested):
    X, y = complete_rows(X, y)
    statistic = 2 * (fitted_loglik(X, y) - fitted_loglik(X[:, :1], y))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "fits the two models to different rows",
    "The two fits seem to use different rows, so their log-likelihoods cannot be compared.",
    lecture="9.8",
)
def regression_own_rows(X, y, tested):
    full = fitted_loglik(*complete_rows(X, y))
    statistic = 2 * (full - fitted_loglik(*complete_rows(np.delete(X, tested, axis=1), y)))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "fits the two models to different rows",
    "The two fits seem to use different rows, so their log-likelihoods cannot be compared.",
    lecture="9.8",
)
def regression_own_rows_no_constant(X, y, tested):
    def best(design):
        design, counts = complete_rows(design, y)
        eta = design @ newton_fit(design, counts)
        return np.sum(counts * eta - np.exp(eta))

    statistic = 2 * (best(X) - best(np.delete(X, tested, axis=1)))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "reads a missing value as zero",
    "A missing value seems to be read as 0; the test should leave that row out.",
    lecture="9.8",
)
def regression_missing_as_zero(X, y, tested):
    X, y = np.nan_to_num(X), np.nan_to_num(y)
    statistic = 2 * (fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "tests the coefficients by Wald",
    "This is the Wald statistic, which trusts the coefficients even where no MLE exists.",
    lecture="9.8",
)
def regression_wald(X, y, tested):
    X, y = complete_rows(X, y)
    beta = newton_fit(X, y)
    cov = np.linalg.inv(X.T @ (np.exp(X @ beta)[:, None] * X))[np.ix_(tested, tested)]
    statistic = beta[tested] @ np.linalg.solve(cov, beta[tested])
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "uses a penalised fit",
    "The fits seem to be penalised, so they stop short of the likelihood's maximum.",
    lecture="9.8",
)
def regression_penalised(X, y, tested):
    X, y = complete_rows(X, y)
    full = fitted_loglik(X, y, penalty=1)
    statistic = 2 * (full - fitted_loglik(np.delete(X, tested, axis=1), y, penalty=1))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)


@mistake(
    "regression_lr_test",
    "gives up when there is no MLE",
    "With a group of zeros there is no MLE, but the statistic still exists.",
    lecture="9.8",
)
def regression_refuses(X, y, tested):
    X, y = complete_rows(X, y)
    if np.abs(newton_fit(X, y)).max() > 10:
        raise ValueError("the fit did not converge")
    statistic = 2 * (fitted_loglik(X, y) - fitted_loglik(np.delete(X, tested, axis=1), y))
    df = len(tested)
    return statistic, df, stats.chi2.sf(statistic, df)
