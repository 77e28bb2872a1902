"""What the hook costs with 100 guards installed, in multiples of a bare `python -I -S` start.

    python benchmarks/guards.py [--runs N] [--clock wall|cpu]

Measured as in hooks.py. Each case first has to give the answer that it should. Exits with 1 if one misses its target.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import enter_home

from hooks import COMMAND, TARGET, hook_environment, measure, read_options

PARSING_TARGET = 6.0
GUARDS = 100
_TOOLS = ("git", "npm", "docker", "kubectl", "cargo", "make")


def triggers():
    yield {"command": "git stash"}
    yield {"command": "git push", "needs": {"command": "make lint"}, "since": {"edit": "**"}}
    yield {"edit": "*.ts", "added": "console.log("}
    yield {"command": "python", "error": "*: python"}
    for number in range(GUARDS - 4):
        kinds = (
            {"command": f"{_TOOLS[number % len(_TOOLS)]} task{number} --force"},
            {"command": f"git task{number}"},
            {"edit": f"generated{number}/"},
            {"error": f"module: package{number}"},
        )
        yield kinds[number % len(kinds)]


def install(project):
    from agent_retro.base.projects import find_project
    from agent_retro.guards.acceptance import approve_guard, find_guard, propose_guard
    from agent_retro.guards.files import make_guard

    found = find_project(project)
    for number, trigger in enumerate(triggers()):
        propose_guard(found, make_guard(f"g{number}", {"reason": "Do it the other way.", "trigger": trigger}, ""))
        approve_guard(found, find_guard(found, f"g{number}").guard)


def cases():
    """Each name, with its input, whether a guard fires, and its target."""

    def shell(command, event="PreToolUse", **more):
        return {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}, **more}

    def edit(path, event="PreToolUse"):
        given = {"file_path": path, "old_string": "a", "new_string": "console.log(a)"}
        return {"hook_event_name": event, "tool_name": "Edit", "tool_input": given}

    missing = "Exit code 127\nbash: python: command not found"
    return {
        "no guard could apply: shell": (shell("git status --short"), False, TARGET),
        "no guard could apply: edit": (edit("cart.py"), False, TARGET),
        "no guard could apply: after": (shell("ls", "PostToolUse", tool_response={"stdout": "a.py"}), False, TARGET),
        "a mention": (shell("rg 'git stash' docs"), False, PARSING_TARGET),
        "a plain line fires": (shell("cd app && git stash"), True, PARSING_TARGET),
        "a loop fires": (shell('for r in a b; do git -C "$r" stash; done'), True, PARSING_TARGET),
        "an edit fires": (edit("cart.ts"), True, PARSING_TARGET),
        "an order notes an edit": (edit("cart.py", "PostToolUse"), False, PARSING_TARGET),
        "an order fires": (shell("git push"), True, PARSING_TARGET),
        "a failure gets its hint": (shell("python x.py", "PostToolUseFailure", error=missing), True, PARSING_TARGET),
        "a failure gets none": (shell("make", "PostToolUseFailure", error="Exit code 2\nno rule"), False, TARGET),
    }


def main():
    options = read_options(__doc__)
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "shop")
        enter_home(folder)
        environment = hook_environment(folder)
        subprocess.run(["git", "init", "-q", project], env=environment, check=True)
        install(project)
        for name, (payload, fires, target) in cases().items():
            given = json.dumps({"session_id": "one", "cwd": str(project), **payload}).encode()
            answer = subprocess.run(["/bin/sh", "-c", COMMAND], input=given, env=environment, capture_output=True)
            if (b"retro guard" in answer.stdout) != fires or Path(folder, "retro/hooks/errors.jsonl").exists():
                sys.exit(f"{name}: the hook failed or answered wrongly, so its time means nothing: {answer.stdout}")
            seconds, ratio = measure(given, environment, options)
            missed |= ratio > target
            print(f"{name:30}{seconds * 1000:8.1f} ms {ratio:4.1f}x   target {target:.0f}x", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
