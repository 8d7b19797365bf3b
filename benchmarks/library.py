"""Time every public function of the library beside SciPy or statsmodels, in the same run.

Run with `python benchmarks/library.py [WORD]`; a word picks the jobs whose group or name has it.
Each time is the best of several, in CPU seconds, and each ratio is theirs over ours. It exits
non-zero if a ratio misses its target.
"""

import sys
import time
import timeit
import tracemalloc
import warnings
from collections import defaultdict
from statistics import geometric_mean

import numpy as np
from library_jobs import Job, built_in, classical, own_models, resampling

import courselib as cl

GROUPS = {
    "built-in models": built_in.comparisons,
    "classical tests": classical.comparisons,
    "permutation tests": resampling.permutations,
    "simulation": resampling.simulations,
    "own model, statsmodels": own_models.against_statsmodels,
    "own model, SciPy": own_models.against_scipy,
}


def seconds(*jobs: Job) -> list[float]:
    """The best time of each job. They take turns, so that a busy moment slows them alike."""
    timers = [timeit.Timer(job, timer=time.process_time) for job in jobs]
    rounds, deadline = [[timer.timeit(1) for timer in timers]], time.process_time() + 0.15
    numbers = [max(1, int(0.002 / (first + 1e-7))) for first in rounds[0]]
    while len(rounds) < (3 if sum(rounds[0]) < 1 else 2) or time.process_time() < deadline:
        rounds.append([timer.timeit(n) / n for timer, n in zip(timers, numbers, strict=True)])
    return np.min(rounds, axis=0).tolist()


def report_memory() -> None:
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    for n_resamples in (99_999, 999_999):
        tracemalloc.start()
        cl.permutation_test(x, y, n_resamples=n_resamples)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        kept = 8 * n_resamples / 1e6
        print(f"{n_resamples:,} resamples: peak {peak:.1f} MB, {kept:.1f} MB of it the statistics")


def main(word: str = "") -> int:
    warnings.simplefilter("ignore")  # The peers warn as their searches leave the parameter space.
    print(f"{'':58}{'ours (ms)':>11}{'theirs (ms)':>13}{'ratio':>8}{'target':>8}")
    ratios, missed = defaultdict(list), 0
    for group, comparisons in GROUPS.items():
        for name, ours, theirs, target in comparisons():
            if word in f"{group} {name}":
                a, b = seconds(ours, theirs)
                ratios[group].append(b / a)
                missed += b / a < target
                verdict = "  missed" if b / a < target else ""
                row = f"{name:58}{1e3 * a:11.3f}{1e3 * b:13.3f}{b / a:8.2f}{target:8}{verdict}"
                print(row, flush=True)
    for group, each in ratios.items():
        print(
            f"{group}: {len(each)} jobs, geometric mean {geometric_mean(each):.2f}, "
            f"from {min(each):.2f} to {max(each):.1f}"
        )
    if not word:
        report_memory()
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
