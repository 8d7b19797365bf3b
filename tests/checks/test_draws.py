"""The draws for hidden cases keep within their range, and reach every part of it."""

import numpy as np
import pytest

from courselib.checks.draws import across, count, either, flags, magnitude, positives


def many(draw, *args, **kwargs):
    rng = np.random.default_rng(0)
    return [draw(rng, *args, **kwargs) for _ in range(1000)]


@pytest.mark.parametrize(
    ("draw", "low", "high", "scale"),
    [(across, -3, 5, np.asarray), (magnitude, 1e-9, 1e9, np.log), (magnitude, 1 / 3, 3, np.log)],
)
def test_a_number_is_often_near_each_end_and_never_past_it(draw, low, high, scale):
    drawn = many(draw, low, high)
    assert low <= min(drawn) and max(drawn) <= high
    places = (scale(drawn) - scale(low)) / (scale(high) - scale(low))
    assert np.mean(places < 0.011) > 0.1 and np.mean(places > 0.989) > 0.1
    assert np.histogram(places, bins=10, range=(0, 1))[0].min() > 40


def test_a_count_is_often_at_each_end_and_takes_every_small_value():
    drawn = many(count, 2, 5000)
    assert (min(drawn), max(drawn)) == (2, 5000)
    assert min(drawn.count(2), drawn.count(5000)) > 100
    assert set(range(2, 12)) <= set(drawn)
    assert set(many(count, 0, 1)) == {0, 1}
    assert set(many(count, 4, 4)) == {4}


def test_an_option_keeps_its_type():
    assert set(map(type, many(either, 1, 2.5, None))) == {int, float, type(None)}


def test_samples_vary_in_level_spread_type_and_ties():
    samples = many(positives, 6, 1e-9, 1e9, varied=True)
    least, most = np.min(samples, axis=1), np.max(samples, axis=1)
    assert least.min() >= 1e-9 and most.max() <= 1e9
    assert most.min() < 1e-8 and least.max() > 1e8
    assert 1.001 <= (most / least).min() < 1.1 and (most / least).max() > 1e15
    assert {x.dtype.kind for x in samples} == {"i", "f"}
    assert {2, 6} <= {len(set(x)) for x in samples}


def test_one_value_cannot_be_varied():
    with pytest.raises(ValueError, match="two values"):
        positives(np.random.default_rng(0), 1, 1, 9, varied=True)


def test_flags_take_every_permitted_number_of_ones():
    assert {each.sum() for each in many(flags, 8, ones=1, zeros=2)} == set(range(1, 7))
