"""Where this copy of retro lies, and its dependencies, for a hook that started without them."""

from __future__ import annotations

import os
import sys

from agent_retro.base.folders import data_folder, recording_disabled
from agent_retro.base.repository import text_if_any

_NEEDED = ("msgspec", "tree_sitter_bash")


def source_folder() -> str:
    """The folder that holds the package."""
    return os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def launcher() -> str:
    """How to start retro from a shell that may not have it on PATH."""
    script = os.path.join(os.path.dirname(source_folder()), "bin", "retro.cmd" if os.name == "nt" else "retro")
    return script if os.path.isfile(script) else "retro"


def note_python() -> None:
    """Leave word of this Python, which has the dependencies, for the hooks of a plugin that has built no environment.

    That is the plugin of someone who runs retro from a clone or from pip, and any plugin just after its update.
    """
    path = os.path.join(data_folder(), "python")
    try:
        if text_if_any(path) != sys.executable and os.path.isdir(data_folder()) and not recording_disabled():
            from agent_retro.base.atomic import write_atomic

            write_atomic(path, os.fsencode(sys.executable) + b"\n")
    except OSError:
        return  # in a sandbox


def load_dependencies() -> bool:
    """Put this Python's packages on the path, which `-S` left off. False if retro's are not among them."""
    if sys.version_info < (3, 11):
        return False
    if _importable():
        return True
    top = os.path.dirname(os.path.dirname(sys.executable))
    library = "Lib" if os.name == "nt" else "lib/python{}.{}".format(*sys.version_info)
    sys.path.append(os.path.join(top, library, "site-packages"))
    if not _importable() and sys.flags.no_site:
        import site

        site.main()
    return _importable()


def _importable() -> bool:
    return all(any(os.path.isdir(os.path.join(folder, name)) for folder in sys.path) for name in _NEEDED)
