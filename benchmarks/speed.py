"""The first and the second retrospective against a plain JSON parse, and `retro --help` against a bare start.

usage: python benchmarks/speed.py HISTORY

HISTORY is a folder of transcripts. If it holds a folder `checkout`, that is the project.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from statistics import median

from timing import RETRO, plain_parse, project_folder, timed

ROUNDS = 5
STARTS = 40


def main(history: Path) -> None:
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:
            plain = plain_parse(history, Path(home))
            command = [*RETRO, "findings", "--from", str(history)]
            rounds.append((plain, *(timed(command, Path(home), project_folder(history)) for _ in range(2))))
    print(f"plain parse  {median(plain.seconds for plain, *_ in rounds):.2f} s")
    for position, name in ((1, "first run"), (2, "second run")):
        seconds = median(runs[position].seconds for runs in rounds)
        ratio = median(runs[position].seconds / runs[0].seconds for runs in rounds)
        memory = max(runs[position].megabytes for runs in rounds)
        print(f"{name:<12} {seconds:.2f} s, {ratio:.2f} times the parse, {memory:.0f} MB")
    with tempfile.TemporaryDirectory() as home:
        bare, helping = (
            median(timed(command, Path(home)).seconds for _ in range(STARTS))
            for command in ([sys.executable, "-I", "-S", "-c", "pass"], [*RETRO, "--help"])
        )
    print(f"retro --help {helping * 1000:.0f} ms, {helping / bare:.1f} times `python -I -S` ({bare * 1000:.0f} ms)")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else sys.exit(__doc__)
