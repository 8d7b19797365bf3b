"""Other right answers and known mistakes for ps5_permutation. `course build` proves each one."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
from scipy import special, stats

from courselib.grading.specimens import mistake, right

EQUIVALENT = {
    "gehan_scores: later = weeks[:, None] > weeks -> later = weeks[:, None] >= weeks": (
        "two relapses in one week then beat each other, which cancels in both scores"
    ),
    "sign_flip_pvalue: totals = np.arange(-reach, reach + 1) -> "
    "totals = np.arange(-reach, reach + 2)": "no pattern reaches the extra total",
}


# 1. fisher_pvalue


def table_chances(table):
    (a, b), (c, d) = table
    return a, stats.hypergeom.pmf(np.arange(a + b + 1), a + b + c + d, a + b, a + c)


def chances_from_logs(table):
    def f(n):
        return special.gammaln(n + 1)

    (a, b), (c, d) = table
    k = np.arange(min(a + b, a + c) + 1)
    margins = f(a + b) + f(c + d) + f(a + c) + f(b + d) - f(a + b + c + d)
    return a, np.exp(margins - f(k) - f(a + b - k) - f(a + c - k) - f(d - a + k))


@right("fisher_pvalue")
def fisher_by_scipy(table, alternative="two-sided"):
    (a, b), (c, d) = table
    null = a + b + c + d, a + c, a + b
    if alternative == "less":
        return stats.hypergeom.cdf(a, *null)
    if alternative == "greater":
        return stats.hypergeom.sf(a - 1, *null)
    logs = stats.hypergeom.logpmf(range(a + b + 1), *null)
    return min(1, np.exp(logs[logs < logs[a] + 1e-5]).sum())


@right("fisher_pvalue")
def fisher_by_logs(table, alternative="two-sided"):
    a, chances = chances_from_logs(table)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return chances[chances <= chances[a] * (1 + 1e-7)].sum()


@right("fisher_pvalue")
def fisher_by_fractions(table, alternative="two-sided"):
    a, b, c, d = (int(count) for row in table for count in row)
    weights = {}
    for shift in range(-min(a, d), min(b, c) + 1):
        cells = [a + shift, b - shift, c - shift, d + shift]
        weights[shift] = Fraction(1, math.prod(map(math.factorial, cells)))
    total = 0
    for shift, weight in weights.items():
        counts = {"less": shift <= 0, "greater": shift >= 0, "two-sided": weight <= weights[0]}
        if counts[alternative]:
            total += weight
    return total / sum(weights.values())


@mistake(
    "fisher_pvalue",
    "doubles a tail",
    "This doubles the smaller tail, but with unequal margins the two tails differ.",
    lecture="9.6",
)
def fisher_doubled(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return min(1, 2 * min(chances[: a + 1].sum(), chances[a:].sum()))


@mistake(
    "fisher_pvalue",
    "leaves out the observed table",
    "The upper tail leaves out the observed table: sf(a) means more than a.",
    lecture="9.6",
)
def fisher_beyond_only(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a + 1 :].sum()
    return chances[chances <= chances[a] * (1 + 1e-7)].sum()


@mistake(
    "fisher_pvalue",
    "leaves out the observed table",
    "The lower tail leaves out the observed table: a range stops before its end.",
    lecture="9.6",
)
def fisher_below_only(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "less":
        return chances[:a].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return chances[chances <= chances[a] * (1 + 1e-7)].sum()


@mistake(
    "fisher_pvalue",
    "returns one table's probability",
    "This is the probability of the observed table alone; more extreme ones count too.",
    lecture="9.6",
)
def fisher_one_table(table, alternative="two-sided"):
    a, chances = table_chances(table)
    return chances[a]


@mistake(
    "fisher_pvalue",
    "swaps the two sides",
    "The alternatives are swapped: less and greater refer to the top-left count.",
    lecture="9.6",
)
def fisher_sides_swapped(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "greater":
        return chances[: a + 1].sum()
    if alternative == "less":
        return chances[a:].sum()
    return chances[chances <= chances[a] * (1 + 1e-7)].sum()


@mistake(
    "fisher_pvalue",
    "uses < for <=",
    "Tables exactly as likely as the observed one count, and so does the observed one.",
    lecture="9.6",
)
def fisher_strictly_less_likely(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return chances[chances < chances[a] * (1 - 1e-7)].sum()


@mistake(
    "fisher_pvalue",
    "compares probabilities with no slack",
    "An equally likely table seems to have been lost to rounding in the comparison.",
    lecture="9.6",
)
def fisher_no_slack(table, alternative="two-sided"):
    (a, b), (c, d) = table
    total, possible = math.comb(a + b + c + d, a + c), range(a + c + 1)
    chances = np.array(
        [math.comb(a + b, k) / total * math.comb(c + d, a + c - k) for k in possible]
    )
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return chances[chances <= chances[a]].sum()


@mistake(
    "fisher_pvalue",
    "compares probabilities with an absolute slack",
    "A fixed slack, such as the one in np.isclose, swamps a tiny probability.",
    lecture="9.6",
)
def fisher_absolute_slack(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return chances[chances <= chances[a] + 1e-12].sum()


@mistake(
    "fisher_pvalue",
    "compares probabilities with an absolute slack",
    "A fixed slack, such as the one in np.isclose, swamps a tiny probability.",
    lecture="9.6",
)
def fisher_isclose(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return chances[(chances < chances[a]) | np.isclose(chances, chances[a])].sum()


@mistake(
    "fisher_pvalue",
    "takes 1 - cdf",
    "A tail found by subtracting from 1 loses a tiny p-value to rounding.",
    lecture="6.3",
)
def fisher_one_minus_cdf(table, alternative="two-sided"):
    a, chances = table_chances(table)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return 1 - chances[:a].sum()
    return chances[chances <= chances[a] * (1 + 1e-7)].sum()


@mistake(
    "fisher_pvalue",
    "overflows floating-point factorials",
    "Floating-point factorials overflow on a table as large as this.",
    lecture="9.6",
)
def fisher_float_factorials(table, alternative="two-sided"):
    (a, b), (c, d) = table
    f, k = special.factorial, np.arange(min(a + b, a + c) + 1)
    top = f(a + b) / f(a + b + c + d) * f(c + d) * f(a + c) * f(b + d)
    chances = np.where(k >= a - d, top / f(k) / f(a + b - k) / f(a + c - k) / f(d - a + k), 0)
    if alternative == "less":
        return chances[: a + 1].sum()
    if alternative == "greater":
        return chances[a:].sum()
    return chances[chances <= chances[a] * (1 + 1e-7)].sum()


# 2. exact_split_test


def split_differences(pool, m):
    pool = np.array(pool, dtype=float)
    splits = itertools.combinations(range(len(pool)), m)
    return np.array([pool[list(s)].mean() - np.delete(pool, s).mean() for s in splits])


def oriented(difference, alternative):
    return {"less": -difference, "greater": difference, "two-sided": abs(difference)}[alternative]


@right("exact_split_test")
def splits_as_in_the_lecture(x, y, alternative="two-sided"):
    z = np.array([*x, *y], dtype=float)
    w, m = z - np.median(z), len(x)
    eps = np.finfo(float).eps
    tol = 4 * eps * np.abs(z).max() + len(z) * eps * np.abs(w).max()
    observed = w[:m].mean() - w[m:].mean()
    hits = total = 0
    for chosen in itertools.combinations(range(len(z)), m):
        d = w[list(chosen)].mean() - np.delete(w, chosen).mean()
        total += 1
        if alternative == "less":
            hits += d <= observed + tol
        elif alternative == "greater":
            hits += d >= observed - tol
        else:
            hits += abs(d) >= abs(observed) - tol
    return hits / total


@right("exact_split_test")
def splits_in_fractions(x, y, alternative="two-sided"):
    pool = [Fraction(str(value)) for value in [*x, *y]]
    centre = sum(pool) * len(x) / len(pool)
    null = [oriented(sum(s) - centre, alternative) for s in itertools.combinations(pool, len(x))]
    return Fraction(sum(value >= null[0] for value in null), len(null))


@right("exact_split_test")
def splits_by_masks(x, y, alternative="two-sided"):
    pool = np.append(x, y) / (np.abs(np.append(x, y)).max() or 1)
    masks = np.arange(2 ** len(pool))[:, None] >> np.arange(len(pool)) & 1
    masks = masks[masks.sum(axis=1) == len(x)]
    null = oriented(masks @ pool / len(x) - (1 - masks) @ pool / len(y), alternative)
    return float(np.mean(null > null[0] - 1e-9))


@right("exact_split_test")
def splits_in_units_of_the_largest(x, y, alternative="two-sided"):
    z = np.concatenate([x, y])
    z = z / (np.abs(z).max() or 1)
    splits = map(list, itertools.combinations(range(len(z)), len(x)))
    gaps = np.array([z[split].mean() - np.delete(z, split).mean() for split in splits])
    extremity = {"less": -gaps, "greater": gaps, "two-sided": np.abs(gaps)}[alternative]
    return np.mean(extremity >= extremity[0] - 1e-12)


@mistake(
    "exact_split_test",
    "uses > for >=",
    "This counts only what is more extreme than the data; ties count too.",
    lecture="10.4",
)
def splits_strict(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null > observed + 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "uses > for >=",
    "This counts only what is more extreme than the data; ties count too.",
    lecture="10.4",
)
def splits_strict_and_bare(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null > observed)


@mistake(
    "exact_split_test",
    "compares floats with no tolerance",
    "Ties on paper seem to be lost to rounding; the comparison needs a tolerance.",
    lecture="10.4",
)
def splits_bare(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed)


@mistake(
    "exact_split_test",
    "uses a fixed tolerance",
    "A fixed tolerance, such as the one in np.isclose, fails when the units change.",
    lecture="10.4",
)
def splits_fixed_tolerance(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-9)


@mistake(
    "exact_split_test",
    "uses a fixed tolerance",
    "A fixed tolerance, such as the one in np.isclose, fails when the units change.",
    lecture="10.4",
)
def splits_small_fixed_tolerance(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-12)


@mistake(
    "exact_split_test",
    "scales the tolerance by the statistic",
    "Rounding error grows with the data, so a tolerance that scales with D can be too small.",
    lecture="10.4",
)
def splits_relative_to_the_statistic(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-12 * abs(observed))


@mistake(
    "exact_split_test",
    "adds 1 to an exact count",
    "The real arrangement is already on a complete list, so adding 1 counts it twice.",
    lecture="10.5",
)
def splits_plus_one(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return (np.sum(null >= observed - 1e-12 * np.abs(pool).max()) + 1) / (len(null) + 1)


@mistake(
    "exact_split_test",
    "takes the absolute value on one side only",
    "The observed difference seems to keep its sign while the others lose theirs.",
    lecture="10.3",
)
def splits_signed_observed(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = (np.mean(x) - np.mean(y)) * (-1 if alternative == "less" else 1)
    return np.mean(null >= observed - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "takes the absolute value on one side only",
    "The rearranged differences seem to keep their signs, so only one tail is counted.",
    lecture="10.3",
)
def splits_signed_null(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = split_differences(pool, len(x)) * (-1 if alternative == "less" else 1)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "doubles a tail",
    "This doubles the smaller tail; in this course, two-sided compares absolute values.",
    lecture="10.3",
)
def splits_doubled(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null, tol = split_differences(pool, len(x)), 1e-12 * np.abs(pool).max()
    tails = {"less": np.mean(null <= null[0] + tol), "greater": np.mean(null >= null[0] - tol)}
    return tails.get(alternative, min(1, 2 * min(tails.values())))


@mistake(
    "exact_split_test",
    "splits the pool in half",
    "The pool seems to be cut in the middle, but the groups must keep their sizes.",
    lecture="10.6",
)
def splits_in_half(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(split_differences(pool, len(pool) // 2), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "swaps the two sides",
    "The alternatives are swapped: less means that x tends to be smaller than y.",
    lecture="10.3",
)
def splits_sides_swapped(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    null = oriented(-split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(y) - np.mean(x), alternative)
    return np.mean(null >= observed - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "lists distinct values, not positions",
    "Splits with the same values seem to be counted once, but each subject is different.",
    lecture="10.2",
)
def splits_of_distinct_values(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    sums = np.array([sum(s) for s in set(itertools.combinations(sorted(pool), len(x)))])
    null = oriented(sums / len(x) - (pool.sum() - sums) / len(y), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "lists distinct values, not positions",
    "The second group seems to be picked by value, which loses repeated values.",
    lecture="10.2",
)
def splits_rest_by_value(x, y, alternative="two-sided"):
    pool = np.concatenate([x, y])
    splits = itertools.combinations(pool, len(x))
    null = np.array([np.mean(s) - np.mean([v for v in pool if v not in s]) for s in splits])
    null = oriented(null, alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "pools arrays with +",
    "This works for lists but not for arrays: x + y adds two arrays, value by value.",
    lecture="10.6",
)
def splits_added_arrays(x, y, alternative="two-sided"):
    pool = x + y
    null = oriented(split_differences(pool, len(x)), alternative)
    observed = oriented(np.mean(x) - np.mean(y), alternative)
    return np.mean(null >= observed - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "changes its input",
    "This changes the caller's data; build the pool in a new list or array.",
    lecture="10.6",
)
def splits_extends_x(x, y, alternative="two-sided"):
    m, pool = len(x), x if isinstance(x, list) else list(x)
    pool.extend(y)
    null = oriented(split_differences(pool, m), alternative)
    return np.mean(null >= null[0] - 1e-12 * np.abs(pool).max())


@mistake(
    "exact_split_test",
    "lets the tolerance be negative",
    "The tolerance seems to be negative when the values are; scale it by their absolute size.",
    lecture="10.4",
)
def splits_signed_tolerance(x, y, alternative="two-sided"):
    z = np.concatenate([x, y])
    splits = map(list, itertools.combinations(range(len(z)), len(x)))
    gaps = np.array([z[split].mean() - np.delete(z, split).mean() for split in splits])
    extremity = {"less": -gaps, "greater": gaps, "two-sided": np.abs(gaps)}[alternative]
    return np.mean(extremity >= extremity[0] - 1e-12 * z.max())


@mistake(
    "exact_split_test",
    "fails when every value is zero",
    "With only zeros, the data's size and spread are 0. Divide by neither, and count ties with >=.",
    lecture="10.4",
)
def splits_over_zero(x, y, alternative="two-sided"):
    z = np.concatenate([x, y])
    splits = map(list, itertools.combinations(range(len(z)), len(x)))
    gaps = np.array([z[split].mean() - np.delete(z, split).mean() for split in splits])
    extremity = {"less": -gaps, "greater": gaps, "two-sided": np.abs(gaps)}[alternative]
    return np.mean((extremity - extremity[0]) / np.abs(z).max() >= -1e-12)


# 3. gehan_scores


def net_wins(weeks, relapsed, beats):
    children = list(zip(weeks, relapsed, strict=True))
    return [sum(int(beats(*i, *j)) - int(beats(*j, *i)) for j in children) for i in children]


@right("gehan_scores")
def scores_pair_by_pair(weeks, relapsed):
    scores = [0] * len(weeks)
    for i in range(len(weeks)):
        for j in range(len(weeks)):
            if relapsed[j] == 0:
                continue
            if weeks[i] > weeks[j] or (weeks[i] == weeks[j] and relapsed[i] == 0):
                scores[i] += 1
                scores[j] -= 1
    return scores


@right("gehan_scores")
def scores_by_counting(weeks, relapsed):
    t, event = np.array(weeks), np.array(relapsed) == 1
    scores = np.zeros(len(t))
    for i, time in enumerate(t):
        if event[i]:
            longer = np.sum(t[event] > time) + np.sum(t[~event] >= time)
            scores[i] = np.sum(t[event] < time) - longer
        else:
            scores[i] = np.sum(t[event] <= time)
    return scores


@mistake(
    "gehan_scores",
    "treats censored times as relapses",
    "This treats a censored time as a relapse, but that remission may have gone on for years.",
    lecture="10.8",
)
def scores_ignore_censoring(weeks, relapsed):
    def beats(mine, i_relapsed, theirs, they_relapsed):
        return mine > theirs

    return net_wins(weeks, relapsed, beats)


@mistake(
    "gehan_scores",
    "drops the censored children",
    "The censored children seem to be left out, but they did outlast the earlier relapses.",
    lecture="10.8",
)
def scores_relapses_only(weeks, relapsed):
    def beats(mine, i_relapsed, theirs, they_relapsed):
        return i_relapsed and they_relapsed and mine > theirs

    return net_wins(weeks, relapsed, beats)


@mistake(
    "gehan_scores",
    "calls a censored tie a draw",
    "A child still in remission in the week of another's relapse did outlast them.",
    lecture="10.8",
)
def scores_censored_tie(weeks, relapsed):
    def beats(mine, i_relapsed, theirs, they_relapsed):
        return they_relapsed and mine > theirs

    return net_wins(weeks, relapsed, beats)


@mistake(
    "gehan_scores",
    "reverses the relapse flag",
    "The flag seems to be read the wrong way round: 1 is a relapse, and 0 is censored.",
    lecture="10.8",
)
def scores_flag_reversed(weeks, relapsed):
    def beats(mine, i_relapsed, theirs, they_relapsed):
        return they_relapsed and (mine > theirs or (mine == theirs and not i_relapsed))

    return net_wins(weeks, 1 - np.array(relapsed), beats)


@mistake(
    "gehan_scores",
    "reverses the sign",
    "The signs are reversed: a long remission should have a high score.",
    lecture="10.8",
)
def scores_sign_reversed(weeks, relapsed):
    def beats(mine, i_relapsed, theirs, they_relapsed):
        return they_relapsed and (mine > theirs or (mine == theirs and not i_relapsed))

    return -np.array(net_wins(weeks, relapsed, beats))


@mistake(
    "gehan_scores",
    "counts only the wins",
    "This counts those whom a child outlasted, but not those who outlasted the child.",
    lecture="10.8",
)
def scores_wins_only(weeks, relapsed):
    def beats(mine, i_relapsed, theirs, they_relapsed):
        return they_relapsed and (mine > theirs or (mine == theirs and not i_relapsed))

    children = list(zip(weeks, relapsed, strict=True))
    return [sum(beats(*i, *j) for j in children) for i in children]


@mistake(
    "gehan_scores",
    "returns the scores in order of time",
    "The scores come back in order of time, so they no longer match the children.",
    lecture="10.8",
)
def scores_sorted(weeks, relapsed):
    def beats(mine, i_relapsed, theirs, they_relapsed):
        return they_relapsed and (mine > theirs or (mine == theirs and not i_relapsed))

    order = np.argsort(weeks, kind="stable")
    return net_wins(np.array(weeks)[order], np.array(relapsed)[order], beats)


@mistake(
    "gehan_scores",
    "changes its input",
    "This changes the caller's data. Work on a copy, which np.asarray does not make.",
    lecture="10.6",
)
def scores_nudges_the_input(weeks, relapsed):
    weeks = np.asarray(weeks, dtype=float)
    weeks[np.asarray(relapsed) == 0] += 0.001
    return net_wins(weeks, relapsed, lambda mine, _, theirs, ended: ended and mine > theirs)


# 4. sign_flip_pvalue


def patterns_by_total(differences):
    patterns = Counter({0: 1})
    for difference in map(int, differences):
        previous, patterns = patterns, Counter()
        for total, count in previous.items():
            patterns[total + difference] += count
            patterns[total - difference] += count
    return patterns


@right("sign_flip_pvalue")
def flips_in_a_counter(differences):
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if abs(total) >= abs(observed))
    return hits / 2 ** len(differences)


@right("sign_flip_pvalue")
def flips_by_polynomials(differences):
    ways = np.ones(1)
    for size in np.abs(differences):
        if size:
            ways = np.convolve(ways, [1, *[0] * (size - 1), 1])
    rarer = min(sum(d for d in differences if d > 0), sum(-d for d in differences if d < 0))
    return min(1.0, 2 * ways[: rarer + 1].sum() / ways.sum())


@right("sign_flip_pvalue")
def flips_meeting_in_the_middle(differences):
    def totals(part):
        found = np.zeros(1, dtype=int)
        for d in part:
            found = np.append(found + d, found - d)
        return np.sort(found)

    observed, half = abs(sum(differences)), len(differences) // 2
    if observed == 0:
        return 1
    left, right_half = totals(differences[:half]), totals(differences[half:])
    low = np.searchsorted(right_half, -observed - left, side="right").sum()
    return 2 * low / len(left) / len(right_half)


@mistake(
    "sign_flip_pvalue",
    "uses > for >=",
    "This counts only what is more extreme than the data; ties count too.",
    lecture="10.4",
)
def flips_strict(differences):
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if abs(total) > abs(observed))
    return hits / 2 ** len(differences)


@mistake(
    "sign_flip_pvalue",
    "adds 1 to an exact count",
    "The real arrangement is already on a complete list, so adding 1 counts it twice.",
    lecture="10.5",
)
def flips_plus_one(differences):
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if abs(total) >= abs(observed))
    return (hits + 1) / (2 ** len(differences) + 1)


@mistake(
    "sign_flip_pvalue",
    "takes the absolute value on one side only",
    "The observed total seems to keep its sign while the others lose theirs.",
    lecture="10.3",
)
def flips_signed_observed(differences):
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if abs(total) >= observed)
    return hits / 2 ** len(differences)


@mistake(
    "sign_flip_pvalue",
    "counts one tail",
    "This counts one tail; a total as far from zero on the other side counts too.",
    lecture="10.3",
)
def flips_one_tail(differences):
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if total >= abs(observed))
    return hits / 2 ** len(differences)


@mistake(
    "sign_flip_pvalue",
    "doubles a tail",
    "Doubling a tail counts the patterns with a total of zero twice.",
    lecture="10.3",
)
def flips_doubled(differences):
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if total >= abs(observed))
    return 2 * hits / 2 ** len(differences)


@mistake(
    "sign_flip_pvalue",
    "counts totals, not patterns",
    "Each total seems to be counted once, but some arise from many more patterns than others.",
    lecture="10.2",
)
def flips_distinct_totals(differences):
    totals = np.array(list(patterns_by_total(differences)))
    return np.mean(np.abs(totals) >= abs(sum(differences)))


@mistake(
    "sign_flip_pvalue",
    "gives a zero one sign",
    "A difference of zero seems to get one sign in the count but two in the denominator.",
    lecture="10.7",
)
def flips_zero_once(differences):
    patterns, observed = patterns_by_total(filter(None, differences)), sum(differences)
    hits = sum(count for total, count in patterns.items() if abs(total) >= abs(observed))
    return hits / 2 ** len(differences)


@mistake(
    "sign_flip_pvalue",
    "ignores the sizes of the differences",
    "This is the sign test: it uses the signs of the differences but not their sizes.",
    lecture="10.7",
)
def flips_signs_only(differences):
    differences = np.sign(differences)
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if abs(total) >= abs(observed))
    return hits / 2 ** len(differences)


@mistake(
    "sign_flip_pvalue",
    "approximates for many pairs",
    "This is the normal approximation; the problem asks for the exact count.",
    lecture="10.2",
)
def flips_normal_when_large(differences):
    if len(differences) > 16:
        return 2 * stats.norm.sf(abs(sum(differences)) / np.linalg.norm(differences))
    patterns, observed = patterns_by_total(differences), sum(differences)
    hits = sum(count for total, count in patterns.items() if abs(total) >= abs(observed))
    return hits / 2 ** len(differences)


# 5. block_shuffles


@right("block_shuffles")
def shuffles_row_by_row(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    for _ in range(n_shuffles):
        row = labels.copy()
        for block in np.unique(blocks):
            row[blocks == block] = rng.permutation(labels[blocks == block])
        rows.append(row)
    return np.array(rows)


@right("block_shuffles")
def shuffles_by_choosing_the_treated(labels, blocks, n_shuffles, rng):
    members = {}
    for subject, block in enumerate(blocks):
        members.setdefault(block, []).append(subject)
    dealer, rows = random.Random(int(rng.integers(2**62))), []
    while len(rows) < n_shuffles:
        treated = set()
        for subjects in members.values():
            treated.update(dealer.sample(subjects, sum(labels[s] for s in subjects)))
        rows.append([subject in treated for subject in range(len(labels))])
    return rows


@right("block_shuffles")
def shuffles_by_random_keys(labels, blocks, n_shuffles, rng):
    rows = np.zeros((n_shuffles, len(labels)))
    for block in set(blocks):
        (places,) = np.nonzero(np.array(blocks) == block)
        ranks = rng.random((n_shuffles, len(places))).argsort(axis=1)
        rows[:, places] = ranks < np.array(labels)[places].sum()
    return rows


@mistake(
    "block_shuffles",
    "draws with replacement",
    "Some rows have too many or too few treated subjects; a shuffle only rearranges the labels.",
    lecture="10.6",
)
def shuffles_with_replacement(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    for _ in range(n_shuffles):
        row = labels.copy()
        for block in np.unique(blocks):
            row[blocks == block] = rng.choice(labels[blocks == block], np.sum(blocks == block))
        rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "ignores the blocks",
    "This shuffles across the blocks; a label must stay in the block where it was dealt.",
    lecture="10.7",
)
def shuffles_across_blocks(labels, blocks, n_shuffles, rng):
    return np.array([rng.permutation(labels) for _ in range(n_shuffles)])


@mistake(
    "block_shuffles",
    "every shuffle is the same",
    "Every shuffle is the same, whatever the seed. Is a generator made inside the loop, or a copy"
    " shuffled and thrown away?",
    lecture="10.6",
)
def shuffles_reseeded(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    for _ in range(n_shuffles):
        rng, row = np.random.default_rng(0), labels.copy()
        for block in np.unique(blocks):
            row[blocks == block] = rng.permutation(labels[blocks == block])
        rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "every shuffle is the same",
    "Every shuffle is the same, whatever the seed. Is a generator made inside the loop, or a copy"
    " shuffled and thrown away?",
    lecture="10.6",
)
def shuffles_a_copy(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    for _ in range(n_shuffles):
        row = labels.copy()
        for block in np.unique(blocks):
            rng.shuffle(row[blocks == block])
        rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "every row is the same",
    "Every row is the same. Each needs a shuffle of its own, stored in an array of its own.",
    lecture="10.6",
)
def shuffles_one_array(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    row = labels.copy()
    for _ in range(n_shuffles):
        for block in np.unique(blocks):
            row[blocks == block] = rng.permutation(labels[blocks == block])
        rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "uses a seed of its own",
    "The shuffles do not depend on rng; the function seems to make its own generator.",
    lecture="10.6",
)
def shuffles_own_seed(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    rng = np.random.default_rng(42)
    for _ in range(n_shuffles):
        row = labels.copy()
        for block in np.unique(blocks):
            row[blocks == block] = rng.permutation(labels[blocks == block])
        rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "does not use rng",
    "The same seed gives different shuffles, so the randomness does not come from rng.",
    lecture="10.6",
)
def shuffles_global_generator(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    for _ in range(n_shuffles):
        row = labels.copy()
        for block in np.unique(blocks):
            row[blocks == block] = np.random.permutation(labels[blocks == block])
        rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "shuffles the caller's array",
    "This changes the caller's data. Work on a copy, which np.asarray does not make.",
    lecture="10.6",
)
def shuffles_in_place(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    for _ in range(n_shuffles):
        row = labels
        for block in np.unique(blocks):
            row[blocks == block] = rng.permutation(labels[blocks == block])
        rows.append(row.copy())
    return np.array(rows)


@mistake(
    "block_shuffles",
    "shuffles every block alike",
    "The blocks seem to be rearranged in step; each needs a shuffle of its own.",
    lecture="10.7",
)
def shuffles_in_step(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    for _ in range(n_shuffles):
        row, seed = labels.copy(), rng.integers(2**32)
        for block in np.unique(blocks):
            row[blocks == block] = np.random.default_rng(seed).permutation(labels[blocks == block])
        rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "leaves out the real arrangement",
    "One arrangement never appears; the real one is as likely as any other.",
    lecture="10.5",
)
def shuffles_never_the_real_one(labels, blocks, n_shuffles, rng):
    labels, blocks, rows = np.asarray(labels), np.asarray(blocks), []
    while len(rows) < n_shuffles:
        row = labels.copy()
        for block in np.unique(blocks):
            row[blocks == block] = rng.permutation(labels[blocks == block])
        if np.any(row != labels):
            rows.append(row)
    return np.array(rows)


@mistake(
    "block_shuffles",
    "reorders the subjects",
    "The columns seem to be grouped by block; they must stay in the subjects' order.",
    lecture="10.7",
)
def shuffles_grouped_by_block(labels, blocks, n_shuffles, rng):
    parts = [np.array(labels)[np.equal(blocks, block)] for block in np.unique(blocks)]
    return [np.concatenate([rng.permutation(part) for part in parts]) for _ in range(n_shuffles)]


# 6. block_shuffle_test


def relabelled(labels, blocks, n_shuffles, rng):
    rows = np.tile(labels, (n_shuffles, 1))
    for block in set(blocks):
        inside = np.equal(blocks, block)
        rows[:, inside] = rng.permuted(rows[:, inside], axis=1)
    return rows


def contrasts(values, rows, summary):
    rows = np.atleast_2d(rows)
    values = np.broadcast_to(values, rows.shape)
    treated, controls = (values[rows == label].reshape(len(rows), -1) for label in (1, 0))
    return summary(treated, axis=1) - summary(controls, axis=1)


@right("block_shuffle_test")
def shuffle_test_in_a_loop(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    values, labels, blocks = np.array(values), np.array(labels), np.array(blocks)
    members = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]

    def statistic(row):
        return abs(summary(values[row == 1]) - summary(values[row == 0]))

    threshold, b = statistic(labels) - 1e-11 * max(abs(values)), 0
    for _ in range(n_shuffles):
        for places in members:
            labels[places] = rng.permutation(labels[places])
        if statistic(labels) >= threshold:
            b += 1
    return (b + 1) / (n_shuffles + 1)


@right("block_shuffle_test")
def shuffle_test_moving_the_values(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    z, treated = np.array(values, dtype=float), np.array(labels, dtype=bool)
    w = z - np.median(z)
    tol = np.finfo(float).eps * (4 * np.abs(z).max() + len(z) * np.abs(w).max())
    observed = abs(summary(w[treated]) - summary(w[~treated]))
    moved = np.tile(w, (n_shuffles, 1))
    for block in np.unique(blocks):
        (places,) = np.where(np.array(blocks) == block)
        moved[:, places] = w[places][rng.random((n_shuffles, len(places))).argsort(axis=1)]
    null = np.abs(summary(moved[:, treated], axis=1) - summary(moved[:, ~treated], axis=1))
    return (1 + np.count_nonzero(null >= observed - tol)) / (1 + n_shuffles)


@mistake(
    "block_shuffle_test",
    "leaves out the +1",
    "This is the plain share of shuffles, which can be 0; the real labels count as one too.",
    lecture="10.5",
)
def shuffle_test_plain_share(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return b / n_shuffles


@mistake(
    "block_shuffle_test",
    "adds 1 to the count only",
    "The real labels are counted as extreme, but not among the arrangements tried.",
    lecture="10.5",
)
def shuffle_test_one_above(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / n_shuffles


@mistake(
    "block_shuffle_test",
    "adds 1 to the total only",
    "The real labels are among the arrangements tried, but are not counted as extreme.",
    lecture="10.5",
)
def shuffle_test_one_below(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return b / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "uses > for >=",
    "This counts only what is more extreme than the data; ties count too.",
    lecture="10.4",
)
def shuffle_test_strict(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) > abs(observed))
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "compares floats with no tolerance",
    "Ties on paper seem to be lost to rounding; the comparison needs a tolerance.",
    lecture="10.4",
)
def shuffle_test_bare(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed))
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "uses a fixed tolerance",
    "A fixed tolerance, such as the one in np.isclose, fails when the units change.",
    lecture="10.4",
)
def shuffle_test_fixed_tolerance(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-9)
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "takes the absolute value on one side only",
    "The observed difference seems to keep its sign while the others lose theirs.",
    lecture="10.3",
)
def shuffle_test_signed_observed(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= observed - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "takes the absolute value on one side only",
    "The rearranged differences seem to keep their signs, so only one tail is counted.",
    lecture="10.3",
)
def shuffle_test_signed_null(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(null >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "doubles a tail",
    "This doubles the smaller tail; in this course, two-sided compares absolute values.",
    lecture="10.3",
)
def shuffle_test_doubled(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    tol = 1e-12 * np.abs(values).max()
    b = min(np.sum(null >= observed - tol), np.sum(null <= observed + tol))
    return min(1, 2 * (b + 1) / (n_shuffles + 1))


@mistake(
    "block_shuffle_test",
    "ignores the blocks",
    "This shuffles across the blocks; a label must stay in the block where it was dealt.",
    lecture="10.7",
)
def shuffle_test_across_blocks(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, [0] * len(labels), n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "splits the pool in half",
    "The pool seems to be cut in the middle, but the groups must keep their sizes.",
    lecture="10.6",
)
def shuffle_test_in_half(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    halves = labels if len(set(blocks)) > 1 else np.arange(len(labels)) < len(labels) // 2
    null = contrasts(values, relabelled(halves, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "draws with replacement",
    "This seems to draw values with replacement; a shuffle uses each one exactly once.",
    lecture="10.6",
)
def shuffle_test_with_replacement(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    drawn = [rng.choice(np.compress(np.equal(blocks, k), values), n_shuffles) for k in blocks]
    null = contrasts(np.transpose(drawn), np.tile(labels, (n_shuffles, 1)), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "shuffles within the groups",
    "Every shuffle ties with the data, so no subject seems to move between the groups.",
    lecture="10.6",
)
def shuffle_test_within_groups(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, labels, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "every shuffle is the same",
    "Either all the shuffles count or none does, as if one shuffle were being repeated.",
    lecture="10.6",
)
def shuffle_test_reseeded(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    rows = [relabelled(labels, blocks, 1, np.random.default_rng(0))[0]] * n_shuffles
    null = contrasts(values, rows, summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "ignores the summary",
    "This compares means, whatever summary is asked for.",
    lecture="10.8",
)
def shuffle_test_always_means(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, np.mean)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), np.mean)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "shuffles the caller's array",
    "This changes the caller's data; shuffle a copy.",
    lecture="10.6",
)
def shuffle_test_in_place(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    rows = relabelled(labels, blocks, n_shuffles, rng)
    labels[:] = rows[-1]
    null = contrasts(values, rows, summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.abs(values).max())
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "lets the tolerance be negative",
    "The tolerance seems to be negative when the values are; scale it by their absolute size.",
    lecture="10.4",
)
def shuffle_test_signed_tolerance(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum(abs(null) >= abs(observed) - 1e-12 * np.max(values))
    return (b + 1) / (n_shuffles + 1)


@mistake(
    "block_shuffle_test",
    "fails when every value is zero",
    "With only zeros, the data's size and spread are 0. Divide by neither, and count ties with >=.",
    lecture="10.4",
)
def shuffle_test_over_zero(values, labels, blocks, n_shuffles, rng, summary=np.mean):
    observed = contrasts(values, labels, summary)
    null = contrasts(values, relabelled(labels, blocks, n_shuffles, rng), summary)
    b = np.sum((abs(null) - abs(observed)) / np.abs(values).max() >= -1e-12)
    return (b + 1) / (n_shuffles + 1)
