"""Building the environments of a checkout: `run` with retro's dependencies, `dev` with the tools as well.

Each lies in a folder named after what it holds, so a change of dependencies never touches one that is in use. They
live in the checkout's `.environments`, or in the data folder where the checkout is read-only.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NoReturn

PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
NEWER_PYTHONS = ("python3", "python", *(f"python3.{minor}" for minor in range(15, 10, -1)))
UNUSED_SECONDS = 7 * 86400


def enter(kind: str, root: str, arguments: list[str]) -> None:
    """Continue in the environment, building it if need be. Returns only if this process is in it already."""
    launch = ["-I", os.path.join(root, "bin", "launcher", "launch.py"), kind, *arguments]
    if sys.version_info < (3, 11):
        _become([_newer_python(), *launch])
    try:
        python = sys.executable if os.environ.get("RETRO_PYTHON") else str(_ready(kind, Path(root)) / PYTHON)
    except KeyboardInterrupt:
        _fail("Interrupted. The next run starts the set-up again.", 130)
    except OSError as error:
        _fail(f"Cannot build its environment: {error}.\n{_sandbox_hint(Path(root))}")
    if kind == "dev":
        os.environ["PATH"] = os.path.dirname(python) + os.pathsep + os.environ.get("PATH", "")
        _become([python, "-m", *arguments])
    if Path(python).parents[1].resolve() != Path(sys.prefix).resolve():
        _become([python, *launch])


def _become(command: list[str]) -> NoReturn:
    if os.name == "nt":  # where exec would hand the console back at once
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def _fail(message: str, exit_code: int = 1) -> NoReturn:
    print(f"retro: {message}", file=sys.stderr)
    sys.exit(exit_code)


def _newer_python() -> str:
    check = "import sys; sys.exit(sys.version_info < (3, 11))"
    for path in filter(None, map(shutil.which, () if os.environ.get("RETRO_PYTHON") else NEWER_PYTHONS)):
        if subprocess.run([path, "-I", "-c", check], stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
            return path
    version = ".".join(map(str, sys.version_info[:3]))
    _fail(f"needs Python 3.11 or later, but {sys.executable} is {version}. Install a newer one and put it on PATH.")


def requirements(manifest: bytes, kind: str) -> list[str]:
    """What pyproject.toml asks for. An extra that names the project itself is expanded here, never fetched."""
    import tomllib

    try:
        project = tomllib.loads(manifest.decode("utf-8-sig"))["project"]
    except (ValueError, KeyError) as error:
        _fail(f"Its pyproject.toml is damaged: {error}")
    extras = project.get("optional-dependencies", {})
    found = list(project.get("dependencies", []))
    pending = list(extras.get("dev", [])) if kind == "dev" else []
    for requirement in pending:
        if own := re.fullmatch(re.escape(project["name"]) + r"\[(.+)\]", requirement):
            pending += [more for extra in own[1].split(",") for more in extras[extra.strip()] if more not in pending]
        else:
            found.append(requirement)
    return sorted(set(found))


def _ready(kind: str, root: Path) -> Path:
    from agent_retro.base.atomic import locked, write_atomic
    from agent_retro.base.folders import data_folder, make_data_folder

    manifest = (root / "pyproject.toml").read_bytes()
    wanted = requirements(manifest, kind)
    name = f"{kind}-{hashlib.sha256(repr((wanted, sys.platform)).encode()).hexdigest()[:12]}"
    own = root / ".environments"
    shared = Path(data_folder(), "environments", hashlib.sha256(os.fsencode(root)).hexdigest()[:12])
    home = next((place for place in (own, shared) if _is_finished(place / name, kind)), None)
    if home is None:
        home = own if _can_write(own) else Path(make_data_folder("environments", shared.name))
        with locked(home / "lock", timeout=3600):
            if not _is_finished(home / name, kind):
                _build(home / name, wanted, root)
                write_atomic(home / name / f"{kind}.toml", manifest, mode=0o644)
                _remove_unused(home, kind, name)
    # Where a sandbox refuses these notes, the next start only takes this longer way again.
    with contextlib.suppress(OSError):
        write_atomic(home / name / f"{kind}.toml", manifest, mode=0o644)
        if home == own:
            write_atomic(own / kind, f"{name}/{PYTHON}\n".encode(), mode=0o644)
    return home / name


def _is_finished(folder: Path, kind: str) -> bool:
    # The Python is a link, which leads nowhere once the interpreter that made it has been removed.
    return (folder / f"{kind}.toml").is_file() and (folder / PYTHON).is_file()


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    except OSError:
        return False
    return True


def _build(folder: Path, wanted: list[str], root: Path) -> None:
    print(f"retro: installing its dependencies in {folder}. This happens once.", file=sys.stderr, flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    base, python = getattr(sys, "_base_executable", sys.executable), str(folder / PYTHON)
    if uv := shutil.which("uv"):
        create = [uv, "venv", "--quiet", "--no-project", "--python", base, str(folder)]
        install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    else:
        create = [base, "-I", "-m", "venv", str(folder)]
        install = [python, "-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"]
    _step(create, folder, root, "Python's venv module may be missing: install it (python3-venv on Debian), or uv.")
    if wanted:
        _step([*install, *wanted], folder, root, "It needs a package index: check the network, and run it again.")
    packages = next(folder.glob("[Ll]ib/**/site-packages"))
    # A relative path lets a checkout move together with its environment.
    source = os.path.relpath(root / "src", packages) if root in folder.parents else str(root / "src")
    # Python reads this file in the locale's encoding, and does not start if that fails.
    line = source if source.isascii() else f"import sys; sys.path.append({source!a})"
    (packages / "agent_retro.pth").write_text(line + "\n", encoding="ascii")


def _step(command: list[str], folder: Path, root: Path, advice: str) -> None:
    # Run from retro's own folder, so that the caller's project has no say in what is installed.
    done = subprocess.run(command, cwd=folder.parent, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        shutil.rmtree(folder, ignore_errors=True)
        said = "\n  ".join((done.stdout + done.stderr).decode("utf-8", "replace").strip().splitlines()[-12:])
        _fail(f"Cannot install its dependencies:\n  {said}\n{advice}\n{_sandbox_hint(root)}")


def _sandbox_hint(root: Path) -> str:
    return f'If an agent\'s sandbox is in the way, run this once outside it: "{root / "bin" / "retro"}" --version'


def _remove_unused(home: Path, kind: str, keep: str) -> None:
    """The one that was current until now may still be running, and so may any recent one."""
    others = sorted((folder for folder in home.glob(f"{kind}-*") if folder.name != keep), key=os.path.getmtime)
    for folder in others[:-1]:
        if os.path.getmtime(folder) < time.time() - UNUSED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
