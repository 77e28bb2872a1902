"""Time, memory and the size of the output at ten times a history.

usage: python benchmarks/scale.py HISTORY

HISTORY is a folder of Claude Code transcripts. Each copy gets its own ids and its own year, and each typed message
in it a word more, so that neither sessions nor messages repeat. It needs ten times HISTORY of temporary disk.
"""

from __future__ import annotations

import json
import random
import re
import sys
import tempfile
from pathlib import Path

from timing import RETRO, project_folder, timed

COPIES = 10
_UUID_END = re.compile(rb"(-[0-9a-f]{4}-[0-9a-f]{11})[0-9a-f]")
_YEAR = re.compile(rb'("timestamp": ?")(\d{4})')
_TYPED = re.compile(rb'"role": ?"user", ?"content": ?"[^<]')


def copy(history: Path, target: Path, number: int) -> None:
    chance = random.Random(number)
    renamed = rb"\g<1>%x" % number
    for path in history.rglob("*.jsonl"):
        content = _UUID_END.sub(renamed, path.read_bytes())
        content = _YEAR.sub(lambda found: found[1] + b"%d" % (int(found[2]) - number), content)
        lines = [_reworded(line, chance) if _TYPED.search(line, 0, 1000) else line for line in content.split(b"\n")]
        name = target / _UUID_END.sub(renamed, bytes(path.relative_to(history))).decode()
        name.parent.mkdir(parents=True, exist_ok=True)
        name.write_bytes(b"\n".join(lines))


def _reworded(line: bytes, chance: random.Random) -> bytes:
    try:
        record = json.loads(line)
        record["message"]["content"] += " " + "".join(chance.choices("aeiouklmnst", k=6))
    except (ValueError, KeyError, TypeError):
        return line
    return json.dumps(record).encode()


def main(history: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        copies = Path(folder, "copies")
        for number in range(COPIES):
            copy(history, copies / str(number), number)
        firsts = []
        for source in (copies / "0", copies):
            home = Path(tempfile.mkdtemp(dir=folder))
            first, second, digest, listed = (
                timed([*RETRO, *arguments, "--from", source], home, project_folder(history))
                for arguments in (["findings"], ["findings"], ["digest"], ["sessions", "--json"])
            )
            firsts.append(first)
            print(
                f"{len(json.loads(listed.output)['sessions']):>5} sessions: first {first.seconds:.1f} s and "
                f"{first.megabytes:.0f} MB, second {second.seconds:.2f} s, "
                f"page {len(first.output.splitlines())} lines, digest {len(digest.output):,} bytes"
            )
        small, large = firsts
        print(f"time {large.seconds / small.seconds:.1f} times, memory {large.megabytes / small.megabytes:.1f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else sys.exit(__doc__)
