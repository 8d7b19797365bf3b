"""The profile log-likelihood of one parameter: the best that the others can do at each value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from courselib.inference.likelihood.estimate import Cause, Estimate, Params
from courselib.inference.numerical.intervals import pieces

if TYPE_CHECKING:
    from courselib.inference.likelihood import Likelihood


class Profile:
    """It remembers each maximum, as a start for those nearby."""

    def __init__(self, likelihood: Likelihood, top: Estimate, fixed: Params, name: str) -> None:
        self.likelihood, self.top, self.fixed, self.name = likelihood, top, fixed, name
        self.has_nuisance = len(fixed) + 1 < len(top)
        self.known = [top]

    def loglik(self, value: float, everywhere: bool) -> float:
        """Unless it looks `everywhere`, a search only follows the hills that are known."""
        likelihood, fixed = self.likelihood, {**self.fixed, self.name: value}
        if likelihood.searches and self.has_nuisance:
            nearest = min(self.known, key=lambda each: abs(each[self.name] - value))
            starts = [nearest, *self._hills(self.top, 30)[1:5]]
            if len(starts) > 1:
                starts.append(self.top)
            everywhere = everywhere and not likelihood.model.start
            estimate = likelihood.argmax_from(starts, fixed, everywhere)
            if not estimate.no_maximum:
                self.known.append(estimate)
        else:
            estimate = likelihood.argmax(fixed)
        estimate.refuse(Cause.UNBOUNDED)
        return likelihood.loglik(estimate)

    def pieces(self, cut: float, step: float | None) -> list[tuple[float, float]]:
        """The intervals on which the deviance is below the cut. `step` guesses their reach."""
        likelihood, name, top = self.likelihood, self.name, self.top
        height, bounds = likelihood.loglik(top), top.limits(likelihood.model.bounds)[name]
        hills = self._hills(top, cut)
        if likelihood.model.start and not self.has_nuisance:  # Its fit looked at one hill only.
            hills += self._hills(likelihood.argmax_from([top], self.fixed, everywhere=True), cut)
        peaks = [hill[name] for hill in hills]

        def nearby(value: float) -> float:
            return 2 * (height - self.loglik(value, everywhere=False))

        def anywhere(value: float) -> float:
            return 2 * (height - self.loglik(value, everywhere=True))

        found = pieces(nearby, cut, peaks, bounds, step)
        if likelihood.searches and self.has_nuisance:
            ends = [end for piece in found for end in piece if end not in bounds]
            if any(anywhere(end) < cut - 1e-4 for end in ends):
                return pieces(anywhere, cut, peaks, bounds, step)
        return found

    def _hills(self, best: Estimate, cut: float) -> list[Estimate]:
        lowest = self.likelihood.loglik(self.top) - cut / 2
        return [best, *(e for e in best.other_maxima if self.likelihood.loglik(e) > lowest)]
