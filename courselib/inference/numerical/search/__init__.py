"""Find the highest point of a function about which only its bounds are known."""

import math
from collections.abc import Iterable
from itertools import chain

from courselib.inference.inputs import Array, ConvergenceError
from courselib.inference.numerical.search.corners import among_observations, without_derivatives
from courselib.inference.numerical.search.hills import all_hills, merit
from courselib.inference.numerical.search.newton import MAX_ITERATIONS, Finding, Maximum, climb
from courselib.inference.numerical.search.ridges import flat_ridge
from courselib.inference.numerical.search.starts import Landmarks, Starts, within_support
from courselib.inference.numerical.surface import Heights, Surface


def maximize(
    surface: Surface,
    landmarks: Landmarks,
    start: Array | None = None,
    *,
    everywhere: bool = True,
    terms: Heights | None = None,
) -> list[Maximum]:
    """The maxima of a surface, the best first; none if it is -inf wherever it was tried.

    Unless it looks `everywhere`, the search stops at the first maximum that it reaches. If the
    surface is a sum, its `terms` show whether the parameters are identified.
    """
    starts = Starts(surface, landmarks)
    found = _first_maximum(starts, starts if start is None else chain([start], starts), terms)
    if found and everywhere and found[0].kind not in (Finding.RIDGE, Finding.UNBOUNDED):
        found = all_hills(found, starts)
    return found


def _first_maximum(starts: Starts, points: Iterable[Array], terms: Heights | None) -> list[Maximum]:
    """Climb from each point until a maximum is attained. Returns the ends, the best first."""
    ends: list[Maximum] = []
    tried, landmarks = set(), starts.landmarks
    for theta in points:
        if theta.tobytes() in tried:
            continue
        tried.add(theta.tobytes())
        end = climb(within_support(starts.surface, theta, landmarks), theta)
        if end.height == -math.inf:
            continue
        end = among_observations(end, landmarks)
        suspect = not (ends or end.inner_peak or end.kind is Finding.UNBOUNDED)
        if terms and suspect and (ridge := flat_ridge(end, terms, [starts.default, theta])):
            return [ridge]
        stalled_again = any(
            e.kind is end.kind is Finding.STALLED and abs(e.height - end.height) < 0.01
            for e in ends
        )
        ends.append(end)
        if end.attained or stalled_again:
            break
    return _finish(ends, landmarks)


def _finish(ends: list[Maximum], landmarks: Landmarks) -> list[Maximum]:
    """Take the highest stall to its end, and drop the searches that led nowhere."""
    ends.sort(key=merit, reverse=True)
    attained = [end for end in ends if end.attained]
    if not attained and (spikes := [end for end in ends if end.kind is Finding.UNBOUNDED]):
        return spikes[:1]
    if ends and ends[0].kind is Finding.STALLED:
        try:
            ends[0] = among_observations(without_derivatives(ends[0]), landmarks)
        except ConvergenceError:
            if not attained:
                raise
    if ends and not attained:
        if ends[0].kind is Finding.UNFINISHED:
            raise ConvergenceError(
                f"The search for a maximum did not converge in {MAX_ITERATIONS} steps. The "
                "likelihood may have no maximum for these data; if it has, give the Model a "
                "start= near it."
            )
        return ends[:1]
    finished = [end for end in ends if end.attained or end.kind is Finding.PLATEAU]
    return sorted(finished, key=merit, reverse=True)
