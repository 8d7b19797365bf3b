"""Other right answers to ps2_map, and its known mistakes."""

import math

import numpy as np
from scipy import optimize, special, stats

from courselib.grading.specimens import mistake, right

EQUIVALENT = {
    (
        "log_odds_map: return optimize.minimize_scalar(negative_log_posterior, bounds=(-10, 10)).x "
        "-> "
        "return optimize.minimize_scalar(negative_log_posterior, bounds=(-10, 11)).x"
    ): "a wider range holds the same peak",
    (
        "log_odds_map: return optimize.minimize_scalar(negative_log_posterior, bounds=(-10, 10)).x "
        "-> "
        "return optimize.minimize_scalar(negative_log_posterior, bounds=(-11, 10)).x"
    ): "a wider range holds the same peak",
}


def tally(cycles, conceived):
    """The numbers of cycles that succeeded and that failed."""
    return conceived.sum(), cycles.sum() - conceived.sum()


def beta_mode(a, b):
    if a <= 1:
        return 0.0
    return 1.0 if b <= 1 else (a - 1) / (a + b - 2)


def log_odds_loglik(cycles, conceived, eta):
    return np.sum(conceived * eta - cycles * np.logaddexp(0, eta))


def peak_of(function):
    return optimize.minimize_scalar(lambda eta: -function(eta), bounds=(-10, 10)).x


def climb_on_logs(function, start):
    return np.exp(optimize.minimize(lambda logs: -function(np.exp(logs)), np.log(start)).x)


# waiting_loglik


@right("waiting_loglik")
def loglik_by_cases(cycles, conceived, p):
    total = 0.0
    for count, success in zip(cycles, conceived, strict=True):
        for times, chance in [(success, p), (count - success, 1 - p)]:
            if times > 0:
                total += times * math.log(chance) if chance > 0 else -math.inf
    return total


@right("waiting_loglik")
def loglik_by_single_cycles(cycles, conceived, p):
    outcomes = []
    for count, success in zip(cycles, conceived, strict=True):
        outcomes += [0] * (count - 1) + [success]
    return stats.bernoulli.logpmf(outcomes, p).sum()


@mistake(
    "waiting_loglik",
    "0 times log 0",
    "At an end of the range this computes 0 times log 0. A kind of cycle that never occurred "
    "should add nothing.",
    lecture="2.5",
)
def loglik_nan_at_ends(cycles, conceived, p):
    successes, failures = tally(cycles, conceived)
    return successes * np.log(p) + failures * np.log(1 - p)


@mistake(
    "waiting_loglik",
    "0 times log 0",
    "At an end of the range this computes 0 times log 0. A kind of cycle that never occurred "
    "should add nothing.",
    lecture="2.5",
)
def loglik_nan_in_each_term(cycles, conceived, p):
    return np.sum(conceived * np.log(p) + (cycles - conceived) * np.log(1 - p))


@mistake(
    "waiting_loglik",
    "0 times log 0",
    "At an end of the range this computes 0 times log 0. A kind of cycle that never occurred "
    "should add nothing.",
    lecture="2.5",
)
def loglik_domain_error(cycles, conceived, p):
    successes, failures = tally(cycles, conceived)
    return successes * math.log(p) + failures * math.log(1 - p)


@mistake(
    "waiting_loglik",
    "nudges p from the ends",
    "Nudging p away from 0 and 1 makes impossible records possible. Treat the ends exactly.",
    lecture="2.5",
)
def loglik_clipped(cycles, conceived, p):
    p = np.clip(p, 1e-12, 1 - 1e-12)
    return np.sum(conceived * np.log(p) + (cycles - conceived) * np.log(1 - p))


@mistake(
    "waiting_loglik",
    "nudges p from the ends",
    "Nudging p away from 0 and 1 makes impossible records possible. Treat the ends exactly.",
    lecture="2.5",
)
def loglik_padded(cycles, conceived, p):
    return np.sum(conceived * np.log(p + 1e-10) + (cycles - conceived) * np.log(1 - p + 1e-10))


@mistake(
    "waiting_loglik",
    "rules out both ends",
    "At p = 0 or 1 some records are certain, not impossible.",
    lecture="2.5",
)
def loglik_open_interval(cycles, conceived, p):
    if p <= 0 or p >= 1:
        return -np.inf
    return np.sum(conceived * np.log(p) + (cycles - conceived) * np.log(1 - p))


@mistake(
    "waiting_loglik",
    "one censored cycle taken as certain",
    "A censored record of one cycle is a failure, which cannot happen when p = 1.",
    lecture="2.5",
)
def loglik_ends_by_length(cycles, conceived, p):
    if p == 1:
        return 0.0 if np.all(cycles == 1) else -np.inf
    return np.sum(special.xlogy(conceived, p) + (cycles - conceived) * np.log(1 - p))


@mistake(
    "waiting_loglik",
    "log of the product",
    "The product of the probabilities underflows to 0 before its log is taken. Take logs first, "
    "then add.",
    lecture="1.5",
)
def loglik_of_product(cycles, conceived, p):
    return np.log(np.prod(p**conceived * (1 - p) ** (cycles - conceived)))


@mistake(
    "waiting_loglik",
    "log of each probability",
    "The probability of one long wait can underflow to 0 too. Work out its log without forming it.",
    lecture="1.5",
)
def loglik_of_probabilities(cycles, conceived, p):
    return np.sum(np.log(p**conceived * (1 - p) ** (cycles - conceived)))


@mistake(
    "waiting_loglik",
    "censored taken as conceived",
    "This treats a censored wait as if its last cycle had succeeded.",
    lecture="1.2",
)
def loglik_uncensored(cycles, conceived, p):
    return np.sum(np.log(p) + special.xlogy(cycles - 1, 1 - p))


@mistake(
    "waiting_loglik",
    "success counted as a failure too",
    "The cycle that succeeded is counted among the failures as well.",
    lecture="1.2",
)
def loglik_extra_failure(cycles, conceived, p):
    return special.xlogy(conceived.sum(), p) + special.xlogy(cycles.sum(), 1 - p)


@mistake(
    "waiting_loglik",
    "loses a censored cycle",
    "In a censored record every cycle failed, the last one included.",
    lecture="1.2",
)
def loglik_short_censoring(cycles, conceived, p):
    return special.xlogy(conceived.sum(), p) + special.xlogy((cycles - 1).sum(), 1 - p)


@mistake(
    "waiting_loglik",
    "adds a binomial coefficient",
    "This is the chance of so many successes in any order, but the records fix the order.",
    lecture="1.2",
)
def loglik_binomial(cycles, conceived, p):
    return stats.binom.logpmf(conceived.sum(), cycles.sum(), p)


# waiting_posterior


@right("waiting_posterior")
def posterior_one_cycle_at_a_time(cycles, conceived, a, b):
    for count, success in zip(cycles, conceived, strict=True):
        for cycle in range(1, count + 1):
            if success and cycle == count:
                a += 1
            else:
                b += 1
    return [a, b]


@right("waiting_posterior")
def posterior_by_groups(cycles, conceived, a, b):
    done = conceived == 1
    return np.array([a + len(cycles[done]), b + sum(cycles[done] - 1) + sum(cycles[~done])])


@mistake(
    "waiting_posterior",
    "swaps a and b",
    "Successes and failures have changed places.",
    lecture="4.4",
)
def posterior_swapped(cycles, conceived, a, b):
    successes, failures = tally(cycles, conceived)
    return a + failures, b + successes


@mistake(
    "waiting_posterior",
    "adds trials for failures",
    "This counts every cycle as a failure, those that succeeded included.",
    lecture="4.4",
)
def posterior_all_trials(cycles, conceived, a, b):
    return a + conceived.sum(), b + cycles.sum()


@mistake(
    "waiting_posterior",
    "returns the exponents",
    "These are the exponents of p and 1 - p. A beta's parameters are not its exponents.",
    lecture="4.4",
)
def posterior_exponents(cycles, conceived, a, b):
    successes, failures = tally(cycles, conceived)
    return a + successes - 1, b + failures - 1


@mistake(
    "waiting_posterior",
    "counts records, not cycles",
    "This treats each record as one trial, but each cycle is one.",
    lecture="4.4",
)
def posterior_by_records(cycles, conceived, a, b):
    return a + conceived.sum(), b + len(cycles) - conceived.sum()


@mistake(
    "waiting_posterior",
    "censored taken as conceived",
    "This treats a censored wait as if its last cycle had succeeded.",
    lecture="1.2",
)
def posterior_uncensored(cycles, conceived, a, b):
    return a + len(cycles), b + np.sum(cycles - 1)


@mistake(
    "waiting_posterior",
    "drops censored records",
    "This leaves out the censored records, but their failed cycles are evidence too.",
    lecture="1.2",
)
def posterior_complete_only(cycles, conceived, a, b):
    return a + conceived.sum(), b + np.sum(cycles[conceived == 1] - 1)


@mistake(
    "waiting_posterior",
    "loses a censored cycle",
    "In a censored record every cycle failed, the last one included.",
    lecture="1.2",
)
def posterior_short_censoring(cycles, conceived, a, b):
    return a + conceived.sum(), b + np.sum(cycles - 1)


# waiting_map


@right("waiting_map")
def map_by_cases(cycles, conceived, a, b):
    successes, failures = tally(cycles, conceived)
    return beta_mode(a + successes, b + failures)


@right("waiting_map")
def map_by_bisection_of_slope(cycles, conceived, a, b):
    successes, failures = tally(cycles, conceived)
    low, high = 0.0, 1.0
    for _ in range(40):
        p = (low + high) / 2
        if (successes + a - 1) / p > (failures + b - 1) / (1 - p):
            low = p
        else:
            high = p
    return round(p, 10)


@mistake(
    "waiting_map",
    "returns the posterior mean",
    "This is the posterior's mean; the MAP estimate is its mode.",
    lecture="4.5",
)
def map_mean(cycles, conceived, a, b):
    return (a + conceived.sum()) / (a + b + cycles.sum())


@mistake(
    "waiting_map",
    "exponents taken as a and b",
    "Inside the range this gives the posterior's mean, not its mode. Check the exponents in the "
    "beta density.",
    lecture="4.4",
)
def map_exponents_as_parameters(cycles, conceived, a, b):
    successes, failures = tally(cycles, conceived)
    if a + successes <= 1:
        return 0.0
    if b + failures <= 1:
        return 1.0
    return (successes + a) / (successes + failures + a + b)


@mistake(
    "waiting_map",
    "loses a minus one",
    "A flat prior should give the MLE, and here it does not: one of the prior's exponents has "
    "lost its - 1.",
    lecture="4.4",
)
def map_one_exponent(cycles, conceived, a, b):
    return np.clip((conceived.sum() + a - 1) / (cycles.sum() + a + b - 1), 0, 1)


@mistake(
    "waiting_map",
    "swaps a and b",
    "The prior's a and b have changed places: raising a should raise the estimate.",
    lecture="4.4",
)
def map_swapped(cycles, conceived, a, b):
    successes, failures = tally(cycles, conceived)
    return beta_mode(b + successes, a + failures)


@mistake(
    "waiting_map",
    "adds trials for failures",
    "This counts every cycle as a failure, those that succeeded included.",
    lecture="4.4",
)
def map_all_trials(cycles, conceived, a, b):
    return beta_mode(a + conceived.sum(), b + cycles.sum())


@mistake(
    "waiting_map",
    "formula out of range",
    "The formula for the mode holds only when the peak is inside the range.",
    lecture="4.6",
)
def map_formula_everywhere(cycles, conceived, a, b):
    return (a + conceived.sum() - 1) / (a + b + cycles.sum() - 2)


@mistake(
    "waiting_map",
    "clips the formula",
    "This picks the wrong end of the range. Look at the density's shape: the formula for a peak "
    "can point the wrong way, even if it is clipped.",
    lecture="4.6",
)
def map_clipped(cycles, conceived, a, b):
    return np.clip((a + conceived.sum() - 1) / (a + b + cycles.sum() - 2), 0, 1)


@mistake(
    "waiting_map",
    "tests the prior's shape",
    "Whether the mode is at an end depends on the posterior's parameters, not the prior's.",
    lecture="4.6",
)
def map_prior_conditions(cycles, conceived, a, b):
    if a < 1:
        return 0.0
    if b < 1:
        return 1.0
    return (a + conceived.sum() - 1) / (a + b + cycles.sum() - 2)


@mistake(
    "waiting_map",
    "misses a parameter of exactly 1",
    "When the posterior's first parameter is exactly 1, its density still only falls.",
    lecture="4.6",
)
def map_strict_conditions(cycles, conceived, a, b):
    successes, failures = tally(cycles, conceived)
    a, b = a + successes, b + failures
    if a > 1 and b > 1:
        return (a - 1) / (a + b - 2)
    return 0.0 if a < 1 else 1.0


@mistake(
    "waiting_map",
    "ignores the prior",
    "This is the MLE: the prior has not been used.",
    lecture="4.2",
)
def map_is_mle(cycles, conceived, a, b):
    return conceived.sum() / cycles.sum()


# rate_map


@right("rate_map")
def rate_by_updating(months, conceived, a, b):
    for time, success in zip(months, conceived, strict=True):
        a, b = a + success, b + time
    return (a - 1) / b if a > 1 else 0


@right("rate_map")
def rate_by_root_of_slope(months, conceived, a, b):
    def slope(r):
        return np.sum(conceived / r - months) + (a - 1) / r - b

    return optimize.brentq(slope, 1e-12, 1e6) if slope(1e-12) > 0 else 0.0


@mistake(
    "rate_map",
    "rate read as a scale",
    "This reads b as the prior's scale, but it is the rate.",
    lecture="4.8",
)
def rate_as_scale(months, conceived, a, b):
    return max(a + conceived.sum() - 1, 0) / (1 / b + months.sum())


@mistake(
    "rate_map",
    "returns the posterior mean",
    "This is the posterior's mean; the MAP estimate is its mode.",
    lecture="4.5",
)
def rate_mean(months, conceived, a, b):
    return (a + conceived.sum()) / (b + months.sum())


@mistake(
    "rate_map",
    "formula out of range",
    "A rate cannot be negative. The formula for the mode holds only when the density has a peak.",
    lecture="4.6",
)
def rate_formula_everywhere(months, conceived, a, b):
    return (a + conceived.sum() - 1) / (b + months.sum())


@mistake(
    "rate_map",
    "uses the Poisson update",
    "This is the update for Poisson counts. These are waiting times: multiply their own "
    "likelihood by the prior.",
    lecture="4.8",
)
def rate_poisson_update(months, conceived, a, b):
    return max(a + months.sum() - 1, 0) / (b + len(months))


@mistake(
    "rate_map",
    "counts records, not time",
    "This measures the exposure by the number of records, not by the time observed.",
    lecture="4.8",
)
def rate_per_record(months, conceived, a, b):
    return max(a + conceived.sum() - 1, 0) / (b + len(months))


@mistake(
    "rate_map",
    "censored taken as conceived",
    "This treats a censored wait as if it had ended in conception.",
    lecture="1.2",
)
def rate_uncensored(months, conceived, a, b):
    return (a + len(months) - 1) / (b + months.sum())


@mistake(
    "rate_map",
    "drops censored records",
    "This leaves out the censored records, but their months of waiting are evidence too.",
    lecture="1.2",
)
def rate_complete_only(months, conceived, a, b):
    return max(a + conceived.sum() - 1, 0) / (b + months[conceived == 1].sum())


# log_odds_map


@right("log_odds_map")
def log_odds_by_root_of_slope(cycles, conceived, mean, variance):
    def slope(eta):
        return sum(conceived) - sum(cycles) / (1 + math.exp(-eta)) - (eta - mean) / variance

    return optimize.brentq(slope, -10, 10)


@right("log_odds_map")
def log_odds_by_bfgs(cycles, conceived, mean, variance):
    def loss(eta):
        return -log_odds_loglik(cycles, conceived, eta) - stats.norm.logpdf(
            eta, mean, variance**0.5
        )

    return optimize.minimize(loss, x0=0).x


@right("log_odds_map")
def log_odds_by_simplex(cycles, conceived, mean, variance):
    def loss(eta):
        return (eta[0] - mean) ** 2 / variance / 2 - log_odds_loglik(cycles, conceived, eta[0])

    return optimize.minimize(loss, [mean], method="Nelder-Mead").x[0]


@mistake(
    "log_odds_map",
    "prior counted n times",
    "The prior is counted once for every record, or the log-likelihood is averaged. Add the log "
    "prior once, to the sum.",
    lecture="4.9",
)
def log_odds_prior_inside_sum(cycles, conceived, mean, variance):
    def log_posterior(eta):
        terms = conceived * eta - cycles * np.logaddexp(0, eta)
        return np.sum(terms - (eta - mean) ** 2 / (2 * variance))

    return peak_of(log_posterior)


@mistake(
    "log_odds_map",
    "prior counted n times",
    "The prior is counted once for every record, or the log-likelihood is averaged. Add the log "
    "prior once, to the sum.",
    lecture="4.9",
)
def log_odds_averaged_over_cycles(cycles, conceived, mean, variance):
    def log_posterior(eta):
        average = log_odds_loglik(cycles, conceived, eta) / cycles.sum()
        return average - (eta - mean) ** 2 / (2 * variance)

    return peak_of(log_posterior)


@mistake(
    "log_odds_map",
    "variance as standard deviation",
    "This uses the variance where the standard deviation belongs. SciPy's `scale` is the standard"
    " deviation.",
    lecture="2.4",
)
def log_odds_variance_as_scale(cycles, conceived, mean, variance):
    return peak_of(
        lambda eta: log_odds_loglik(cycles, conceived, eta) + stats.norm.logpdf(eta, mean, variance)
    )


@mistake(
    "log_odds_map",
    "returns p",
    "This is the chance p at the mode; return the log-odds.",
    lecture="4.5",
)
def log_odds_as_chance(cycles, conceived, mean, variance):
    return special.expit(
        peak_of(
            lambda eta: log_odds_loglik(cycles, conceived, eta) - (eta - mean) ** 2 / (2 * variance)
        )
    )


@mistake(
    "log_odds_map",
    "changes the density's scale",
    "The prior is already a density of eta, so it needs no factor for a change of variable.",
    lecture="4.5",
)
def log_odds_with_slope(cycles, conceived, mean, variance):
    def log_posterior(eta):
        p = special.expit(eta)
        log_prior = -((eta - mean) ** 2) / (2 * variance) + np.log(p * (1 - p))
        return log_odds_loglik(cycles, conceived, eta) + log_prior

    return peak_of(log_posterior)


@mistake(
    "log_odds_map",
    "prior without its log",
    "This adds the prior's density to the log-likelihood. Add its log.",
    lecture="4.9",
)
def log_odds_plain_prior(cycles, conceived, mean, variance):
    return peak_of(
        lambda eta: (
            log_odds_loglik(cycles, conceived, eta) + stats.norm.pdf(eta, mean, variance**0.5)
        )
    )


@mistake(
    "log_odds_map",
    "ignores the prior",
    "This is the MLE: the prior has not been used.",
    lecture="4.2",
)
def log_odds_mle(cycles, conceived, mean, variance):
    return peak_of(lambda eta: log_odds_loglik(cycles, conceived, eta))


@mistake(
    "log_odds_map",
    "minimises the posterior",
    "This looks for the least plausible value: SciPy's optimisers go downhill.",
    lecture="2.6",
)
def log_odds_downhill(cycles, conceived, mean, variance):
    def log_posterior(eta):
        return log_odds_loglik(cycles, conceived, eta) - (eta - mean) ** 2 / (2 * variance)

    return optimize.minimize_scalar(log_posterior, bounds=(-10, 10)).x


# numerical_map


@right("numerical_map")
def numerical_by_simplex(logpdf, log_prior, x, start):
    def loss(logs):
        return -logpdf(x, np.exp(logs)).sum() - log_prior(np.exp(logs))

    return np.exp(optimize.minimize(loss, np.log(start), method="Nelder-Mead").x)


@right("numerical_map")
def numerical_by_bounded_ratios(logpdf, log_prior, x, start):
    def loss(ratios):
        return -sum(logpdf(x, ratios * start)) - log_prior(ratios * start)

    best = optimize.minimize(loss, [1] * len(start), bounds=[(0.3, 3.1)] * len(start))
    return tuple(best.x * start)


@right("numerical_map")
def numerical_by_compass(logpdf, log_prior, x, start):
    theta, height, factor = list(start), -math.inf, 1.5
    while factor > 1.0005:
        moved = False
        for i in range(len(theta)):
            for change in (factor, 1 / factor):
                trial = [*theta[:i], theta[i] * change, *theta[i + 1 :]]
                value = sum(logpdf(x, trial)) + log_prior(trial)
                if value > height:
                    theta, height, moved = trial, value, True
        if not moved:
            factor = math.sqrt(factor)
    return theta


@mistake(
    "numerical_map",
    "prior counted n times",
    "The prior is counted once for every observation, or the log-likelihood is averaged. Add the "
    "log prior once, to the sum.",
    lecture="4.9",
)
def numerical_prior_inside_sum(logpdf, log_prior, x, start):
    return climb_on_logs(lambda theta: np.sum(logpdf(x, theta) + log_prior(theta)), start)


@mistake(
    "numerical_map",
    "prior counted n times",
    "The prior is counted once for every observation, or the log-likelihood is averaged. Add the "
    "log prior once, to the sum.",
    lecture="4.9",
)
def numerical_averaged(logpdf, log_prior, x, start):
    return climb_on_logs(lambda theta: np.mean(logpdf(x, theta)) + log_prior(theta), start)


@mistake(
    "numerical_map",
    "mode of the logs",
    "This is the mode of the density of log theta. You may search on the log scale, but leave the"
    " density as it is.",
    lecture="4.9",
)
def numerical_with_slope(logpdf, log_prior, x, start):
    return climb_on_logs(
        lambda theta: logpdf(x, theta).sum() + log_prior(theta) + np.log(theta).sum(), start
    )


@mistake(
    "numerical_map",
    "ignores the prior",
    "This is the MLE: the prior has not been used.",
    lecture="4.2",
)
def numerical_without_prior(logpdf, log_prior, x, start):
    return climb_on_logs(lambda theta: logpdf(x, theta).sum(), start)


@mistake(
    "numerical_map",
    "prior with the wrong sign",
    "The log prior and the log-likelihood have opposite signs. The minus sign belongs in front of"
    " both.",
    lecture="4.9",
)
def numerical_prior_subtracted(logpdf, log_prior, x, start):
    def loss(logs):
        return -logpdf(x, np.exp(logs)).sum() + log_prior(np.exp(logs))

    bounds = np.log([start / 3, start * 3]).T
    return np.exp(optimize.minimize(loss, np.log(start), bounds=bounds).x)


@mistake(
    "numerical_map",
    "returns the logs",
    "These are the logs of the estimates. Transform back after the search.",
    lecture="2.7",
)
def numerical_logs(logpdf, log_prior, x, start):
    def loss(logs):
        return -logpdf(x, np.exp(logs)).sum() - log_prior(np.exp(logs))

    return optimize.minimize(loss, np.log(start)).x


@mistake(
    "numerical_map",
    "search ignores the units",
    "The search stops short when a parameter is far from 1. Search on a scale that suits any "
    "units.",
    lecture="2.6",
)
def numerical_raw_scale(logpdf, log_prior, x, start):
    def loss(theta):
        return -logpdf(x, theta).sum() - log_prior(theta)

    return optimize.minimize(loss, start, bounds=[(1e-12, None)] * len(start)).x


@mistake(
    "numerical_map",
    "search ignores the units",
    "The search stops short when a parameter is far from 1. Search on a scale that suits any "
    "units.",
    lecture="2.6",
)
def numerical_unbounded_raw_scale(logpdf, log_prior, x, start):
    return optimize.minimize(lambda theta: -logpdf(x, theta).sum() - log_prior(theta), start).x
