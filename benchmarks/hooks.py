"""What each hook costs, in multiples of a bare `python -I -S` start.

    python benchmarks/hooks.py [--runs N] [--clock wall|cpu]

A hook is started as a client starts it, shells included. Its runs alternate with bare starts, and the medians are
compared. Exits with 1 if a hook that has a target misses it.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGET = 3.0
EVENTS = 5000
RECOUNT = "Stop, totals deleted"
COMMAND = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]


def cases(project):
    """Each name, with its input and whether the target applies."""

    def shell(event, command, **more):
        return {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}, **more}

    edit = {"tool_name": "Edit", "tool_input": {"file_path": f"{project}/src/cart.py", "new_string": "total = 0"}}
    passed = {"stdout": "12 passed in 0.31s\n" * 20, "stderr": ""}
    return {
        "PreToolUse, shell": (shell("PreToolUse", "git status --short"), True),
        "PreToolUse, edit": ({"hook_event_name": "PreToolUse", **edit}, True),
        "PostToolUse, edit": ({"hook_event_name": "PostToolUse", **edit}, True),
        "PostToolUse, shell": (shell("PostToolUse", "uv run pytest -q | tail -20", tool_response=passed), True),
        "PostToolUse, a secret": (shell("PostToolUse", "API_KEY=" + "x7Kq" * 8 + " make", tool_response=passed), True),
        "PostToolUseFailure": (shell("PostToolUseFailure", "make", error="Exit code 2\nmake: no rule"), True),
        "Stop": ({"hook_event_name": "Stop"}, True),
        RECOUNT: ({"hook_event_name": "Stop"}, False),
        "UserPromptSubmit": ({"hook_event_name": "UserPromptSubmit", "prompt": "Add a test"}, False),
        "SessionStart": ({"hook_event_name": "SessionStart", "source": "resume"}, False),
    }


def now(clock):
    if clock == "wall":
        return time.perf_counter()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of(command, given, environment, clock):
    start = now(clock)
    subprocess.run(command, input=given, env=environment, stdout=subprocess.DEVNULL, check=True)
    return now(clock) - start


def measure(given, environment, options, prepare=lambda: None):
    """The hook's median seconds, and how many bare starts that is."""
    bare, hook = [], []
    for _ in range(options.runs):
        prepare()
        bare.append(seconds_of([sys.executable, "-I", "-S", "-c", ""], b"", environment, options.clock))
        hook.append(seconds_of(["/bin/sh", "-c", COMMAND], given, environment, options.clock))
    return statistics.median(hook), statistics.median(hook) / statistics.median(bare)


def hook_environment(home):
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "RETRO_HOME": os.path.join(home, "retro"),
        "RETRO_PYTHON": sys.executable,
        "CLAUDE_PLUGIN_ROOT": str(ROOT),
    }


def read_options(usage):
    parser = argparse.ArgumentParser(description=usage.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall")
    return parser.parse_args()


def fill_log(path):
    moment = time.time() - EVENTS
    events = (
        {"v": 1, "time": moment + number, "action": "edit", "path": f"src/module_{number % 80}.py"}
        if number % 2
        else {"v": 1, "time": moment + number, "action": "shell", "command": f"grep -rn total_{number} src"}
        for number in range(EVENTS)
    )
    path.write_text("".join(json.dumps(event) + "\n" for event in events))


def main():
    options = read_options(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        home, project = Path(folder, "home"), Path(folder, "shop")
        data = home / "retro"
        (data / "events").mkdir(parents=True)
        (data / "settings.toml").write_text("[plugin]\nupdate_index = false\noffer_after_hour = 0\n")
        environment = hook_environment(home)
        subprocess.run(["git", "init", "-q", project], env=environment, check=True)
        fill_log(data / "events" / "long.jsonl")
        print(f"{'':24}{'new session':>20}{f'{EVENTS:,} events':>20}")
        missed = False
        for name, (payload, has_target) in cases(project).items():
            row = f"{name:24}"
            for session in ("new", "long"):
                given = json.dumps({"session_id": session, "cwd": str(project), **payload}).encode()
                totals = data / "events" / f"{session}.json"
                seconds, ratio = measure(
                    given, environment, options, totals.unlink if name == RECOUNT else lambda: None
                )
                missed |= has_target and ratio > TARGET
                row += f"{seconds * 1000:11.1f} ms {ratio:4.1f}x"
            print(row + f"   target {TARGET:.0f}x" * has_target, flush=True)
        if (errors := data / "hooks" / "errors.jsonl").exists():
            sys.exit(f"A hook failed, so its time means nothing: {errors.read_text().splitlines()[0]}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
