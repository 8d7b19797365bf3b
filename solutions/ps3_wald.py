"""Other right answers to ps3_wald, and its known mistakes."""

import itertools
import math

import numpy as np
from scipy import optimize, special, stats

from courselib.grading.specimens import mistake, right

EQUIVALENT = {
    (
        "information_matrix: for i, j in zip(*np.triu_indices(len(theta)), strict=True): -> "
        "for i, j in zip(*np.triu_indices(len(theta)), strict=False):"
    ): "the two lists of indices are equally long",
}


def standardised(estimate, se, null):
    if se <= 0:
        raise ValueError("the standard error is 0")
    return (estimate - null) / se


def relapses_and_rate(weeks, relapsed):
    if not relapsed.any():
        raise ValueError("no relapses")
    return relapsed.sum(), relapsed.sum() / weeks.sum()


def rate_report(rate, se, null_rate):
    z = (rate - null_rate) / se
    return rate, se, z, 2 * stats.norm.sf(abs(z))


def counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2):
    d1, rate1 = relapses_and_rate(weeks1, relapsed1)
    d2, rate2 = relapses_and_rate(weeks2, relapsed2)
    return d1, d2, rate1 / rate2


def ratio_report(ratio, log_se, level):
    return ratio, *np.exp(stats.norm.interval(level, np.log(ratio), log_se))


def hessian(function, point, steps):
    moves = np.diag(steps)

    def difference(h, g):
        above = function(point + h + g) - function(point + h - g)
        return above - function(point - h + g) + function(point - h - g)

    return np.array([[difference(h, g) for g in moves] for h in moves]) / (
        4 * np.outer(steps, steps)
    )


def wald_statistic(estimates, information, tested, null):
    gap = estimates[tested] - null
    return gap @ np.linalg.inv(np.linalg.inv(information)[tested][:, tested]) @ gap


def search_on_logs(loglik, start):
    return optimize.minimize(lambda logs: -loglik(np.exp(logs)), np.log(start))


def errors_at(loglik, theta):
    return np.sqrt(np.diag(np.linalg.inv(-hessian(loglik, theta, 1e-4 * theta))))


# wald_z_test


@right("wald_z_test")
def z_by_error_function(estimate, se, null):
    try:
        z = float(estimate - null) / float(se)
    except ZeroDivisionError as error:
        raise ValueError("undefined") from error
    return [z, math.erfc(abs(z) / math.sqrt(2))]


@right("wald_z_test")
def z_by_chi_square(estimate, se, null):
    z = standardised(estimate, se, null)
    return np.array([z, stats.chi2.sf(z**2, df=1)])


@mistake(
    "wald_z_test",
    "one tail only",
    "This p-value is one tail's; the alternative has two sides.",
    lecture="6.3",
)
def z_one_tail(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, stats.norm.sf(abs(z))


@mistake(
    "wald_z_test",
    "one tail only",
    "This p-value is one tail's; the alternative has two sides.",
    lecture="6.3",
)
def z_upper_tail(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, stats.norm.sf(z)


@mistake(
    "wald_z_test",
    "no absolute value",
    "This p-value exceeds 1 for one sign of z. The distance from 0 is what counts.",
    lecture="6.3",
)
def z_signed(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, 2 * stats.norm.sf(z)


@mistake(
    "wald_z_test",
    "no absolute value",
    "This p-value exceeds 1 for one sign of z. The distance from 0 is what counts.",
    lecture="6.3",
)
def z_signed_lower_tail(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, 2 * stats.norm.cdf(z)


@mistake(
    "wald_z_test",
    "z against chi-square",
    "This refers z to the chi-square distribution, which belongs to its square.",
    lecture="6.3",
)
def z_against_chi_square(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, stats.chi2.sf(abs(z), df=1)


@mistake(
    "wald_z_test",
    "z squared against the normal",
    "This refers the square of z to the normal distribution, which belongs to z itself.",
    lecture="6.3",
)
def z_squared_against_normal(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, 2 * stats.norm.sf(z**2)


@mistake(
    "wald_z_test",
    "1 - cdf",
    "Far out in the tail, 1 - cdf rounds to 0. Compute the tail directly.",
    lecture="6.3",
)
def z_by_subtraction(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, 2 * (1 - stats.norm.cdf(abs(z)))


@mistake(
    "wald_z_test",
    "1 - cdf",
    "Far out in the tail, 1 - cdf rounds to 0. Compute the tail directly.",
    lecture="6.3",
)
def z_by_smaller_tail(estimate, se, null):
    z = standardised(estimate, se, null)
    return z, 2 * min(stats.norm.cdf(z), 1 - stats.norm.cdf(z))


@mistake(
    "wald_z_test",
    "z has the wrong sign",
    "The p-value is right, but z should be positive above the null value and negative below it.",
    lecture="6.2",
)
def z_reversed(estimate, se, null):
    z = standardised(null, se, estimate)
    return z, 2 * stats.norm.sf(abs(z))


@mistake(
    "wald_z_test",
    "z has the wrong sign",
    "The p-value is right, but z should be positive above the null value and negative below it.",
    lecture="6.2",
)
def z_unsigned(estimate, se, null):
    z = abs(standardised(estimate, se, null))
    return z, 2 * stats.norm.sf(z)


@mistake(
    "wald_z_test",
    "p = 0 when se = 0",
    "A standard error of 0 is not overwhelming evidence: the test is undefined, so raise a "
    "ValueError.",
    lecture="6.7",
)
def z_infinite(estimate, se, null):
    z = np.divide(estimate - null, se)
    return z, 2 * stats.norm.sf(abs(z))


@mistake(
    "wald_z_test",
    "divides by 0",
    "This divides by a standard error of 0. The test is undefined there, so raise a ValueError.",
    lecture="6.7",
)
def z_unchecked(estimate, se, null):
    z = (estimate - null) / se
    return z, 2 * stats.norm.sf(abs(z))


@mistake(
    "wald_z_test",
    "takes tiny for 0",
    "A standard error can be tiny merely because of the units. Refuse only an exact 0.",
    lecture="6.7",
)
def z_loose_zero(estimate, se, null):
    if np.isclose(se, 0):
        raise ValueError("the standard error is 0")
    z = (estimate - null) / se
    return z, 2 * stats.norm.sf(abs(z))


# relapse_rate_test


@right("relapse_rate_test")
def rate_by_loop(weeks, relapsed, null_rate):
    events = exposure = 0
    for time, event in zip(weeks, relapsed, strict=True):
        events += event
        exposure += time
    if events < 1:
        raise ValueError("boundary")
    z = (events - null_rate * exposure) / math.sqrt(events)
    return [events / exposure, math.sqrt(events) / exposure, z, math.erfc(abs(z) / 2**0.5)]


@right("relapse_rate_test")
def rate_by_root_of_score(weeks, relapsed, null_rate):
    rate = optimize.brentq(lambda r: np.sum(relapsed / r - weeks), 1e-9, 1e9, xtol=1e-18)
    return np.array(rate_report(rate, np.sum(relapsed / rate**2) ** -0.5, null_rate))


@mistake(
    "relapse_rate_test",
    "standard error at the null",
    "This takes the standard error at the null value. The Wald test takes it at the MLE.",
    lecture="6.2",
)
def rate_error_at_null(weeks, relapsed, null_rate):
    d, rate = relapses_and_rate(weeks, relapsed)
    return rate_report(rate, null_rate / np.sqrt(d), null_rate)


@mistake(
    "relapse_rate_test",
    "standard error at the null",
    "This takes the standard error at the null value. The Wald test takes it at the MLE.",
    lecture="6.2",
)
def rate_score_test(weeks, relapsed, null_rate):
    _, rate = relapses_and_rate(weeks, relapsed)
    return rate_report(rate, np.sqrt(null_rate / weeks.sum()), null_rate)


@mistake(
    "relapse_rate_test",
    "information of one observation",
    "This standard error does not shrink as the sample grows. Use the information in the whole "
    "sample.",
    lecture="6.2",
)
def rate_without_root_n(weeks, relapsed, null_rate):
    _, rate = relapses_and_rate(weeks, relapsed)
    return rate_report(rate, rate, null_rate)


@mistake(
    "relapse_rate_test",
    "root n applied twice",
    "The information already counts the whole sample, so the standard error needs no further root"
    " of n.",
    lecture="6.2",
)
def rate_root_n_twice(weeks, relapsed, null_rate):
    d, rate = relapses_and_rate(weeks, relapsed)
    return rate_report(rate, rate / np.sqrt(d) / np.sqrt(len(weeks)), null_rate)


@mistake(
    "relapse_rate_test",
    "variance for standard error",
    "This is the variance of the estimate; the standard error is its square root.",
    lecture="3.2",
)
def rate_variance(weeks, relapsed, null_rate):
    d, rate = relapses_and_rate(weeks, relapsed)
    return rate_report(rate, rate**2 / d, null_rate)


@mistake(
    "relapse_rate_test",
    "standard error of the log",
    "This is the standard error of the log of the rate, not of the rate.",
    lecture="3.7",
)
def rate_log_scale_error(weeks, relapsed, null_rate):
    d, rate = relapses_and_rate(weeks, relapsed)
    return rate_report(rate, 1 / np.sqrt(d), null_rate)


@mistake(
    "relapse_rate_test",
    "information from all n",
    "This standard error is the one for complete records. Differentiate the censored "
    "log-likelihood twice.",
    lecture="3.2",
)
def rate_error_from_n(weeks, relapsed, null_rate):
    _, rate = relapses_and_rate(weeks, relapsed)
    return rate_report(rate, rate / np.sqrt(len(weeks)), null_rate)


@mistake(
    "relapse_rate_test",
    "censored taken as relapsed",
    "This treats a censored record as if it had ended in a relapse.",
    lecture="1.2",
)
def rate_uncensored(weeks, relapsed, null_rate):
    rate = 1 / weeks.mean()
    return rate_report(rate, rate / np.sqrt(len(weeks)), null_rate)


@mistake(
    "relapse_rate_test",
    "drops censored records",
    "This leaves out the censored records, but their weeks in remission are evidence too.",
    lecture="1.2",
)
def rate_complete_only(weeks, relapsed, null_rate):
    d, rate = relapses_and_rate(weeks[relapsed == 1], relapsed[relapsed == 1])
    return rate_report(rate, rate / np.sqrt(d), null_rate)


@mistake(
    "relapse_rate_test",
    "a result at the boundary",
    "With no relapses the MLE is on the boundary, and the Wald test is undefined. Raise a "
    "ValueError.",
    lecture="6.7",
)
def rate_zero_p_value(weeks, relapsed, null_rate):
    return rate_report(
        relapsed.sum() / weeks.sum(), np.sqrt(relapsed.sum()) / weeks.sum(), null_rate
    )


@mistake(
    "relapse_rate_test",
    "a result at the boundary",
    "With no relapses the MLE is on the boundary, and the Wald test is undefined. Raise a "
    "ValueError.",
    lecture="6.7",
)
def rate_nan_p_value(weeks, relapsed, null_rate):
    rate = relapsed.sum() / weeks.sum()
    return rate_report(rate, rate / np.sqrt(relapsed.sum()), null_rate)


# hazard_ratio


@right("hazard_ratio")
def ratio_by_delta_method(weeks1, relapsed1, weeks2, relapsed2, level):
    logs, variance = [], 0
    for weeks, relapsed in [(weeks1, relapsed1), (weeks2, relapsed2)]:
        rate = sum(relapsed) / sum(weeks)
        logs.append(math.log(rate))
        variance += (math.sqrt(sum(relapsed)) / sum(weeks) / rate) ** 2
    z = 1.96 if level == 0.95 else stats.norm.ppf(1 - (1 - level) / 2)
    return [math.exp(logs[0] - logs[1] + side * z * variance**0.5) for side in (0, -1, 1)]


@right("hazard_ratio")
def ratio_by_information_matrix(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    variance = np.linalg.inv([[d1, d1], [d1, d1 + d2]])[0, 0]
    return ratio * np.exp(np.array([0, -1, 1]) * np.sqrt(stats.chi2.ppf(level, 1) * variance))


@mistake(
    "hazard_ratio",
    "adds standard errors",
    "This adds the two standard errors. For independent estimates it is the variances that add.",
    lecture="3.7",
)
def ratio_errors_added(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio_report(ratio, d1**-0.5 + d2**-0.5, level)


@mistake(
    "hazard_ratio",
    "variance for standard error",
    "This uses the variance of the log ratio where its standard error belongs.",
    lecture="3.2",
)
def ratio_variance(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio_report(ratio, 1 / d1 + 1 / d2, level)


@mistake(
    "hazard_ratio",
    "mixes two scales",
    "The estimate and its standard error are on different scales. Both must be on the log scale "
    "until the last step.",
    lecture="6.8",
)
def ratio_log_error_on_ratio(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio, *stats.norm.interval(level, ratio, np.sqrt(1 / d1 + 1 / d2))


@mistake(
    "hazard_ratio",
    "mixes two scales",
    "The estimate and its standard error are on different scales. Both must be on the log scale "
    "until the last step.",
    lecture="6.8",
)
def ratio_rate_errors_on_log(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio_report(ratio, np.hypot(d1**0.5 / weeks1.sum(), d2**0.5 / weeks2.sum()), level)


@mistake(
    "hazard_ratio",
    "interval on the ratio's scale",
    "This interval is symmetric about the ratio. Make it on the log scale, and transform its ends"
    " back.",
    lecture="6.8",
)
def ratio_symmetric(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio, *stats.norm.interval(level, ratio, ratio * np.sqrt(1 / d1 + 1 / d2))


@mistake(
    "hazard_ratio",
    "ends left on the log scale",
    "These are the ends for the log of the ratio. Transform them back.",
    lecture="6.8",
)
def ratio_log_ends(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio, *stats.norm.interval(level, np.log(ratio), np.sqrt(1 / d1 + 1 / d2))


@mistake(
    "hazard_ratio",
    "always 1.96",
    "This is the 95% interval, whatever level is asked for.",
    lecture="6.4",
)
def ratio_fixed_level(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio_report(ratio, np.sqrt(1 / d1 + 1 / d2), 0.95)


@mistake(
    "hazard_ratio",
    "one-sided quantile",
    "This leaves 1 - level in each tail. The two tails should share it.",
    lecture="6.4",
)
def ratio_one_sided(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    margin = stats.norm.ppf(level) * np.sqrt(1 / d1 + 1 / d2)
    return ratio, ratio / np.exp(margin), ratio * np.exp(margin)


@mistake(
    "hazard_ratio",
    "information from all n",
    "These standard errors are the ones for complete records, but some records are censored.",
    lecture="3.2",
)
def ratio_error_from_n(weeks1, relapsed1, weeks2, relapsed2, level):
    _, _, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio_report(ratio, np.sqrt(1 / len(weeks1) + 1 / len(weeks2)), level)


@mistake(
    "hazard_ratio",
    "ratio upside down",
    "This is the second group's rate over the first's, or a ratio of mean times in place of rates.",
    lecture="2.3",
)
def ratio_inverted(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2, ratio = counts_and_ratio(weeks1, relapsed1, weeks2, relapsed2)
    return ratio_report(1 / ratio, np.sqrt(1 / d1 + 1 / d2), level)


@mistake(
    "hazard_ratio",
    "a result at the boundary",
    "A group with no relapses has no finite log rate, so there is no Wald interval. Raise a "
    "ValueError.",
    lecture="6.7",
)
def ratio_unchecked(weeks1, relapsed1, weeks2, relapsed2, level):
    d1, d2 = relapsed1.sum(), relapsed2.sum()
    ratio = d1 / weeks1.sum() / (d2 / weeks2.sum())
    margin = stats.norm.ppf((1 + level) / 2) * np.sqrt(1 / d1 + 1 / d2)
    return ratio, np.exp(np.log(ratio) - margin), np.exp(np.log(ratio) + margin)


# information_matrix


@right("information_matrix")
def information_by_gradient_of_gradient(loglik, theta):
    def slope(function, point, i):
        up, down = list(point), list(point)
        up[i] += theta[i] / 1000
        down[i] -= theta[i] / 1000
        return (function(up) - function(down)) / (up[i] - down[i])

    positions = range(len(theta))
    return [
        [-slope(lambda t, j=j: slope(loglik, t, j), theta, i) for j in positions] for i in positions
    ]


@right("information_matrix")
def information_by_fitted_quadratic(loglik, theta):
    k = len(theta)
    points = np.array(list(itertools.product([-1, 0, 1], repeat=k)))
    heights = [loglik(theta * (1 + 1e-3 * point)) for point in points]
    design = [[1, *point, *np.outer(point, point).ravel() / 2] for point in points]
    curvature = np.linalg.lstsq(np.array(design), heights)[0][k + 1 :].reshape(k, k)
    return -curvature / np.outer(1e-3 * theta, 1e-3 * theta)


@right("information_matrix")
def information_by_smaller_steps(loglik, theta):
    return -hessian(loglik, theta, 1e-5 * theta)


@mistake(
    "information_matrix",
    "returns the Hessian",
    "This is the matrix of second derivatives; the information is its negative.",
    lecture="3.6",
)
def information_wrong_sign(loglik, theta):
    return hessian(loglik, theta, 1e-4 * theta)


@mistake(
    "information_matrix",
    "step ignores the units",
    "One step cannot suit parameters of every size. Make each step a small fraction of its own "
    "parameter.",
    lecture="6.5",
)
def information_fixed_step(loglik, theta):
    return -hessian(loglik, theta, np.full(len(theta), 1e-4))


@mistake(
    "information_matrix",
    "step ignores the units",
    "One step cannot suit parameters of every size. Make each step a small fraction of its own "
    "parameter.",
    lecture="6.5",
)
def information_smaller_fixed_step(loglik, theta):
    return -hessian(loglik, theta, np.full(len(theta), 1e-5))


@mistake(
    "information_matrix",
    "step ignores the units",
    "One step cannot suit parameters of every size. Make each step a small fraction of its own "
    "parameter.",
    lecture="6.5",
)
def information_step_with_floor(loglik, theta):
    return -hessian(loglik, theta, 1e-4 * np.maximum(theta, 1))


@mistake(
    "information_matrix",
    "loses the 4",
    "This is four times too large: a step each way spans twice the step, in each of two "
    "directions.",
    lecture="6.5",
)
def information_without_four(loglik, theta):
    return -4 * hessian(loglik, theta, 1e-4 * theta)


@mistake(
    "information_matrix",
    "diagonal only",
    "The entries off the diagonal are missing. They are the mixed second derivatives.",
    lecture="3.6",
)
def information_diagonal(loglik, theta):
    return -np.diag(np.diag(hessian(loglik, theta, 1e-4 * theta)))


@mistake(
    "information_matrix",
    "returns the inverse",
    "This is the inverse of the information: the covariance matrix.",
    lecture="3.6",
)
def information_inverted(loglik, theta):
    return np.linalg.inv(-hessian(loglik, theta, 1e-4 * theta))


@mistake(
    "information_matrix",
    "changes its input",
    "This changes the caller's array. Work on a copy: a second name for it is not one.",
    lecture="6.5",
)
def information_moves_theta(loglik, theta):
    steps = 1e-4 * theta
    point = theta
    point += steps / 100
    return -hessian(loglik, point, steps)


# subset_wald_test


@right("subset_wald_test")
def subset_by_restriction_matrix(estimates, information, tested, null):
    picks = np.eye(len(estimates))[tested]
    gap = picks @ estimates - null
    statistic = gap @ np.linalg.inv(picks @ np.linalg.solve(information, picks.T)) @ gap
    return [float(statistic), len(null), stats.chi2(len(null)).sf(statistic)]


@right("subset_wald_test")
def subset_by_eliminating_nuisance(estimates, information, tested, null):
    left = information.copy()
    for i in set(range(len(estimates))) - set(tested):
        left = left - np.outer(left[i], left[i]) / left[i, i]
    gaps = {i: estimates[i] - value for i, value in zip(tested, null, strict=True)}
    statistic = sum(gaps[i] * left[i, j] * gaps[j] for i in gaps for j in gaps)
    return np.array([statistic, len(gaps), special.gammaincc(len(gaps) / 2, statistic / 2)])


@right("subset_wald_test")
def subset_by_column_vectors(estimates, information, tested, null):
    gap = (estimates[tested] - null).reshape(-1, 1)
    statistic = gap.T @ np.linalg.inv(np.linalg.inv(information)[np.ix_(tested, tested)]) @ gap
    return statistic, float(len(tested)), stats.chi2.sf(statistic, len(tested))


@mistake(
    "subset_wald_test",
    "block of J, not of its inverse",
    "This treats the other parameters as known. Invert the whole information matrix first, and "
    "then take the block.",
    lecture="6.5",
)
def subset_block_first(estimates, information, tested, null):
    gap = estimates[tested] - null
    statistic = gap @ information[np.ix_(tested, tested)] @ gap
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


@mistake(
    "subset_wald_test",
    "ignores the correlation",
    "This adds up squared z statistics, which is right only for uncorrelated estimates.",
    lecture="6.6",
)
def subset_sum_of_squares(estimates, information, tested, null):
    statistic = np.sum(
        (estimates[tested] - null) ** 2 / np.diag(np.linalg.inv(information))[tested]
    )
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


@mistake(
    "subset_wald_test",
    "inverts only the diagonal",
    "This inverts the information entry by entry along its diagonal. Invert the whole matrix.",
    lecture="6.5",
)
def subset_diagonal_information(estimates, information, tested, null):
    statistic = np.sum((estimates[tested] - null) ** 2 * np.diag(information)[tested])
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


@mistake(
    "subset_wald_test",
    "multiplies by the covariance",
    "This multiplies the gaps by their covariance. More uncertainty should make W smaller.",
    lecture="6.6",
)
def subset_covariance_not_inverted(estimates, information, tested, null):
    gap = estimates[tested] - null
    statistic = gap @ np.linalg.inv(information)[np.ix_(tested, tested)] @ gap
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


@mistake(
    "subset_wald_test",
    "wrong degrees of freedom",
    "The degrees of freedom count the tested parameters.",
    lecture="6.6",
)
def subset_all_degrees(estimates, information, tested, null):
    statistic = wald_statistic(estimates, information, tested, null)
    return statistic, len(estimates), stats.chi2.sf(statistic, len(estimates))


@mistake(
    "subset_wald_test",
    "wrong degrees of freedom",
    "The degrees of freedom count the tested parameters.",
    lecture="6.6",
)
def subset_one_degree(estimates, information, tested, null):
    statistic = wald_statistic(estimates, information, tested, null)
    return statistic, 1, stats.chi2.sf(statistic, 1)


@mistake(
    "subset_wald_test",
    "doubles the chi-square tail",
    "W is already a square, so its one upper tail covers both sides.",
    lecture="6.3",
)
def subset_doubled(estimates, information, tested, null):
    statistic = wald_statistic(estimates, information, tested, null)
    return statistic, len(tested), 2 * stats.chi2.sf(statistic, len(tested))


@mistake(
    "subset_wald_test",
    "W against the normal",
    "This refers W to the normal distribution. It is on the chi-square scale.",
    lecture="6.3",
)
def subset_against_normal(estimates, information, tested, null):
    statistic = wald_statistic(estimates, information, tested, null)
    return statistic, len(tested), 2 * stats.norm.sf(statistic)


@mistake(
    "subset_wald_test",
    "1 - cdf",
    "Far out in the tail, 1 - cdf rounds to 0. Compute the tail directly.",
    lecture="6.3",
)
def subset_by_subtraction(estimates, information, tested, null):
    statistic = wald_statistic(estimates, information, tested, null)
    return statistic, len(tested), 1 - stats.chi2.cdf(statistic, len(tested))


@mistake(
    "subset_wald_test",
    "loses the order of tested",
    "The null values are matched to the wrong parameters when `tested` is not in increasing order.",
    lecture="6.6",
)
def subset_sorted(estimates, information, tested, null):
    statistic = wald_statistic(estimates, information, sorted(tested), null)
    return statistic, len(tested), stats.chi2.sf(statistic, len(tested))


# fit_with_errors


@right("fit_with_errors")
def fit_by_simplex_and_delta_method(loglik, start):
    def on_logs(logs):
        return loglik(np.exp(logs))

    logs = optimize.minimize(lambda logs: -on_logs(logs), np.log(start), method="Nelder-Mead").x
    covariance = np.linalg.inv(-hessian(on_logs, logs, np.full(len(logs), 1e-3)))
    return np.exp(logs), np.exp(logs) * np.sqrt(covariance.diagonal())


@right("fit_with_errors")
def fit_by_bounded_ratios(loglik, start):
    k = len(start)
    best = optimize.minimize(lambda r: -loglik(r * start), [1] * k, bounds=[(0.3, 3.1)] * k)
    return [list(best.x * start), list(errors_at(loglik, best.x * start))]


@right("fit_with_errors")
def fit_by_powell(loglik, start):
    best = optimize.minimize(lambda logs: -loglik(np.exp(logs)), np.log(start), method="Powell")
    return np.array([np.exp(best.x), errors_at(loglik, np.exp(best.x))])


@mistake(
    "fit_with_errors",
    "trusts hess_inv",
    "The optimiser's `hess_inv` is only a running guess at the covariance. Compute the "
    "information at the MLE.",
    lecture="6.5",
)
def fit_hess_inv(loglik, start):
    best = search_on_logs(loglik, start)
    return np.exp(best.x), np.exp(best.x) * np.sqrt(np.diag(best.hess_inv))


@mistake(
    "fit_with_errors",
    "trusts hess_inv",
    "The optimiser's `hess_inv` is only a running guess at the covariance. Compute the "
    "information at the MLE.",
    lecture="6.5",
)
def fit_hess_inv_as_it_is(loglik, start):
    best = optimize.minimize(lambda theta: -loglik(theta), start)
    return best.x, np.sqrt(np.diag(best.hess_inv))


@mistake(
    "fit_with_errors",
    "standard errors of the logs",
    "These are the standard errors of the logs of the parameters. Convert them by the delta "
    "method.",
    lecture="3.7",
)
def fit_log_scale_errors(loglik, start):
    logs = search_on_logs(loglik, start).x
    information = -hessian(lambda t: loglik(np.exp(t)), logs, np.full(len(logs), 1e-3))
    return np.exp(logs), np.sqrt(np.diag(np.linalg.inv(information)))


@mistake(
    "fit_with_errors",
    "inverts only the diagonal",
    "These standard errors treat the other parameters as known. Invert the whole matrix first, "
    "and then take the diagonal.",
    lecture="3.6",
)
def fit_diagonal_information(loglik, start):
    theta = np.exp(search_on_logs(loglik, start).x)
    return theta, 1 / np.sqrt(-np.diag(hessian(loglik, theta, 1e-4 * theta)))


@mistake(
    "fit_with_errors",
    "variances for standard errors",
    "These are the variances; the standard errors are their square roots.",
    lecture="3.6",
)
def fit_variances(loglik, start):
    theta = np.exp(search_on_logs(loglik, start).x)
    return theta, np.diag(np.linalg.inv(-hessian(loglik, theta, 1e-4 * theta)))


@mistake(
    "fit_with_errors",
    "information at the start",
    "This takes the information at the starting point, not at the MLE.",
    lecture="3.2",
)
def fit_errors_at_start(loglik, start):
    return np.exp(search_on_logs(loglik, start).x), errors_at(loglik, start)


@mistake(
    "fit_with_errors",
    "search ignores the units",
    "The search stops short when a parameter is far from 1. Search on a scale that suits any "
    "units.",
    lecture="2.6",
)
def fit_raw_scale(loglik, start):
    theta = optimize.minimize(lambda t: -loglik(t), start, bounds=[(1e-12, None)] * len(start)).x
    return theta, errors_at(loglik, theta)
