"""The package's dependencies, for a hook that started without them."""

from __future__ import annotations

import os
import sys

_NEEDED = ("msgspec", "tree_sitter_bash")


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
