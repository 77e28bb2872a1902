"""What one more line costs in a very large session.

usage: python benchmarks/growth.py [MEGABYTES]
"""

from __future__ import annotations

import json
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from timing import RETRO, timed

ROUNDS = 7
SESSION = str(uuid.uuid4())


def lines(folder: Path) -> Iterator[bytes]:
    """An endless session: a request, then nine commands of which one fails."""
    turn = 0

    def line(kind: str, content: object) -> bytes:
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_770_000_000 + turn * 10))
        record = {"type": kind, "uuid": str(uuid.uuid4()), "parentUuid": str(turn), "sessionId": SESSION}
        message = {"role": kind, "id": f"m{turn}", "content": content}
        return json.dumps({**record, "cwd": str(folder), "timestamp": moment, "message": message}).encode() + b"\n"

    while True:
        turn += 1
        if turn % 10 == 1:
            yield line("user", f"Please work on part {turn}")
            continue
        command = {"command": f"make part{turn}"}
        yield line("assistant", [{"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": command}])
        output = "".join(f"compiled unit {turn}.{unit} in {unit % 7} ms\n" for unit in range(200))
        failed = turn % 10 == 5
        result = {"type": "tool_result", "tool_use_id": f"t{turn}", "is_error": failed}
        yield line("user", [{**result, "content": f"Exit code 2\nerror: no rule for part{turn}" if failed else output}])


def main(megabytes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        path = home / ".claude/projects/large" / f"{SESSION}.jsonl"
        path.parent.mkdir(parents=True)
        session = lines(home)
        with open(path, "wb") as file:
            while file.tell() < megabytes << 20:
                file.write(next(session))
        for name in ("index", "findings"):
            first = timed([*RETRO, name], home)
            unchanged, grown = [], []
            for _ in range(ROUNDS):
                unchanged.append(timed([*RETRO, name], home).seconds)
                with open(path, "ab") as file:
                    file.write(next(session))
                grown.append(timed([*RETRO, name], home).seconds)
            print(
                f"retro {name}: first {first.seconds:.2f} s and {first.megabytes:.0f} MB, "
                f"unchanged {median(unchanged):.2f} s, one line more {median(grown):.2f} s"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
