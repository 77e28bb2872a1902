"""The statistics behind a verdict."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.effect.rates import Sample, compare
from agent_retro.effect.verdicts import verdict_of

DAY = 86400
periods = st.lists(st.integers(1, 400).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, n))), max_size=12)


def daily(*sessions):
    return [Sample(day * DAY, chances, mistakes) for day, (chances, mistakes) in enumerate(sessions)]


def verdict(before, after):
    return verdict_of(compare(daily(*before), daily(*after)))[0]


def test_independent_chances_get_the_textbook_figures():
    rates = compare(daily(*[(1, 1)] * 4), daily(*[(1, 0)] * 10))

    assert rates.after.high == pytest.approx(0.2775, abs=1e-4)
    # One session is set aside, and there are 286 ways to place the other three mistakes among 13.
    assert rates.p == pytest.approx(1 / 286 / 2)


def test_repeats_within_a_session_are_no_further_evidence():
    once = compare(daily((1, 1), (1, 0), (1, 1)), daily(*[(1, 0)] * 4))
    often = compare(daily((50, 50), (50, 0), (50, 50)), daily(*[(50, 0)] * 4))

    assert often.p >= once.p
    assert often.before.low <= once.before.low


def test_one_long_clean_session_proves_little():
    assert not compare(daily(*[(100, 1)] * 4), daily((100_000, 0))).fell


def test_sessions_of_one_day_count_for_less():
    quiet = [Sample(day * DAY, 5, 0) for day in range(4)]
    spread = [Sample((day + 4) * DAY, 5, 1) for day in range(8)]
    stacked = [Sample(4 * DAY + hour, 5, 1) for hour in range(8)]

    assert compare(quiet + stacked, []).before.low < compare(quiet + spread, []).before.low


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([(2, 1)] * 6, [(2, 0)] * 6, "working"),
        ([(2, 2)] * 6, [(2, 0)] * 4, "too early"),
        ([(2, 1)] * 6, [(2, 1), (2, 0)], "too early"),
        ([(2, 1)] * 6, [(2, 1)] * 3, "ignored"),
        ([(2, 2)] * 20, [(2, 1)] * 20, "ignored"),
        ([], [(2, 1)] * 2, "ignored"),
        ([(2, 1)] * 6, [], "no chance"),
        ([(2, 0)] * 6, [(2, 0)] * 50, "not measurable"),
        ([(2, 0)] * 6 + [(40, 40)], [(2, 0)] * 50, "not measurable"),
        ([(2, 2)] * 8 + [(2, 0)] * 8, [(2, 0)] * 50, "not measurable"),
    ],
)
def test_verdicts(before, after, expected):
    assert verdict(before, after) == expected


@given(periods, periods)
def test_any_counts_give_coherent_figures(before, after):
    rates = compare(daily(*before), daily(*after))

    assert 0 <= rates.p <= 1
    assert all(0 <= rate.low <= (rate.rate or 0) <= rate.high <= 1 for rate in (rates.before, rates.after))
    assert not rates.fell or rates.after.rate < rates.baseline


def simulated(rng, rate):
    """A session whose calls go wrong together."""
    chances, proneness = rng.randint(1, 8), rng.betavariate(3 * rate, 3 * (1 - rate)) if rate else 0
    return chances, sum(rng.random() < proneness for _ in range(chances))


def test_the_interval_covers_the_true_rate_of_clustered_calls():
    rng = random.Random(1)
    rates = [compare(daily(*(simulated(rng, 0.3) for _ in range(20))), []).before for _ in range(400)]

    assert sum(rate.low <= 0.3 <= rate.high for rate in rates) >= 0.94 * len(rates)


@pytest.mark.parametrize(("rate_after", "least", "most"), [(0.3, 0, 0.1), (0, 0.9, 1)])
def test_a_lesson_written_at_the_peak_works_only_if_the_rate_really_drops(rate_after, least, most):
    rng, working = random.Random(2), 0
    for _ in range(200):
        before = []
        while sum(mistakes > 0 for _, mistakes in before) < 5:
            before.append(simulated(rng, 0.3))
        after = [simulated(rng, rate_after) for _ in range(20)]
        working += any(verdict(before, after[:seen]) == "working" for seen in range(5, 21, 3))

    assert least <= working / 200 <= most
