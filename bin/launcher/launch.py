"""`launch.py run ARGUMENTS` runs retro, and `launch.py dev TOOL ARGUMENTS` a development tool, in its environment.

In the usual case this already is that environment's Python, and retro runs in this very process.
"""

import gc
import os
import sys

HERE = os.path.dirname(os.path.realpath(__file__))
ROOT = os.path.dirname(os.path.dirname(HERE))


def is_current_environment() -> bool:
    """A finished environment keeps a copy of the pyproject.toml that it was last checked against."""
    copy, manifest = os.path.join(sys.prefix, "run.toml"), os.path.join(ROOT, "pyproject.toml")
    try:
        with open(copy, "rb") as checked, open(manifest, "rb") as present:
            return checked.read() == present.read()
    except OSError:
        return False


def main() -> None:
    kind = sys.argv.pop(1)
    sys.path.insert(0, os.path.join(ROOT, "src"))
    if kind != "run" or not (
        is_current_environment() or (os.environ.get("RETRO_PYTHON") and sys.version_info >= (3, 11))
    ):
        sys.path.insert(0, HERE)
        from environments import enter

        enter(kind, ROOT, sys.argv[1:])
        sys.path.remove(HERE)
    gc.set_threshold(0)  # no collections while modules load; retro then sets its own
    from agent_retro.cli.main import main as retro

    retro()


if __name__ == "__main__":
    main()
