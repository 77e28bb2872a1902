"""Whether a real drop is found, after how many sessions, and what is said where there is none.

    python benchmarks/planted_drop.py [--histories N] [--seed N]

A simulated history has two sessions a day on average. Sessions differ in length, and both days and sessions differ in
how prone they are to the mistake. The lesson is written right after the session that makes the mistake's count reach a
number, which is when it peaks. Then some of the mistake is taken away, and the verdict is read after every session.
Exits with 1 if more than 10% of the histories without a drop are ever called working, in any row.
"""

import argparse
import itertools
import random
import statistics
import sys

from agent_retro.effect.rates import Sample, compare
from agent_retro.effect.verdicts import verdict_of

DAY = 86400
FOLLOWED = 60
LIMIT = 0.10
# Mistakes per chance, and chances in an average session.
MISTAKES = {"habit": (0.7, 3), "frequent": (0.3, 4), "occasional": (0.01, 30)}
SEEN_IN = (3, 8)
LEFT = (0.0, 0.1, 0.5, 1.0)


def around(rng, mean, alike):
    """A share near the mean. The more `alike` the chances that share it, the farther it strays."""
    mean, weight = min(max(mean, 1e-6), 1 - 1e-6), 1 / alike - 1
    return rng.betavariate(mean * weight, (1 - mean) * weight)


def sessions(rng, rate, length):
    """Without end: each one's time, chances and proneness."""
    spread = min(0.2, rate)
    for day in itertools.count():
        today = around(rng, rate, spread / 2)
        for number in range(rng.randint(0, 4)):
            yield day * DAY + number, 1 + int(rng.expovariate(1 / (length - 0.5))), around(rng, today, spread)


def sample(rng, session, left):
    time, chances, proneness = session
    return Sample(time, chances, sum(rng.random() < proneness * left for _ in range(chances)))


def follow(rng, rate, length, seen_in, left):
    """After how many sessions it is first called working (or None), and the verdict after the last."""
    stream, before, after = sessions(rng, rate, length), [], []
    while sum(seen.mistakes > 0 for seen in before) < seen_in:
        before.append(sample(rng, next(stream), 1.0))
    found = None
    for session in itertools.islice(stream, FOLLOWED):
        after.append(sample(rng, session, left))
        if found is None and verdict_of(compare(before, after))[0] == "working":
            found = len(after)
    return found, verdict_of(compare(before, after))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--histories", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, missed = random.Random(options.seed), False
    print(f"Within {FOLLOWED} sessions: ever called working (median sessions until then) / ignored at the end")
    print(f"{'mistake':12}{'seen in':>8}" + "".join(f"{f'{left:.0%} left':>20}" for left in LEFT))
    for (name, (rate, length)), seen_in in itertools.product(MISTAKES.items(), SEEN_IN):
        row = f"{name:12}{seen_in:8}"
        for left in LEFT:
            results = [follow(rng, rate, length, seen_in, left) for _ in range(options.histories)]
            waits = [found for found, _ in results if found]
            ignored = sum(verdict == "ignored" for _, verdict in results) / len(results)
            median = f"{statistics.median(waits):.0f}" if waits else "-"
            row += f"{f'{len(waits) / len(results):.0%} ({median}) / {ignored:.0%}':>20}"
            missed |= left == 1 and len(waits) > LIMIT * len(results)
        print(row, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
