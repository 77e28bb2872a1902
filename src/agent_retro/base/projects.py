"""A project's identity, which follows its repository through a rename or a new clone."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from agent_retro.base.atomic import locked, write_atomic
from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder, make_data_folder, recording_disabled
from agent_retro.base.git import git
from agent_retro.base.repository import common_git_folder, find_checkout, project_root

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Project:
    """`root` is the main checkout, `checkout` the working tree in use, `roots` every place that it has been."""

    id: str
    root: Path
    checkout: Path
    roots: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.root.name or str(self.root)

    @property
    def data(self) -> Path:
        """The folder for the user's decisions about this project. It may not exist yet."""
        return Path(data_folder(), "projects", self.id)

    def make_data(self, *parts: str) -> Path:
        return Path(make_data_folder("projects", self.id, *parts))


def find_project(folder: str | os.PathLike[str], *, remember: bool = True) -> Project:
    """The project that holds an existing folder. It is remembered, so that it is known again elsewhere."""
    checkout = find_checkout(os.fspath(folder))
    root = project_root(os.fspath(folder))
    remote = _remote(checkout) if checkout else ""
    known = known_projects()
    project_id = next((key for key, entry in known.items() if _is_here(entry, root, remote)), None)
    entry = known.get(project_id or "", {"roots": [], "remotes": [], "commits": []})
    if project_id is None or (remote and remote not in entry["remotes"]) or (checkout and not entry["commits"]):
        commit = _first_commit(root) if checkout else ""
        project_id = project_id or _same_repository(known, remote, commit) or _new_id(root, remote)
        entry = _merged(known.get(project_id, {}), {"roots": [root], "remotes": [remote], "commits": [commit]})
        if remember and entry != known.get(project_id):
            _remember(project_id, entry)
    return Project(project_id, Path(root), Path(checkout or root), tuple(entry["roots"]), tuple(entry["remotes"]))


def known_projects() -> dict[str, dict[str, list[str]]]:
    """Each project's roots, remotes and first commits, by its id."""
    path = os.path.join(data_folder(), "projects.json")
    try:
        with open(path, encoding="utf-8") as file:
            stored = json.load(file)
        version, projects = stored["version"], stored["projects"]
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise RetroError(f"{path} is damaged ({error}). Move it aside; retro lists the projects again.") from error
    if version != FORMAT_VERSION:
        raise RetroError(f"{path} has format version {version}; this retro reads {FORMAT_VERSION}. Update retro.")
    return dict(projects)


def remote_name(url: str) -> str:
    """One spelling for the SSH and HTTPS addresses of a repository, with no credentials."""
    name = re.sub(r"^(?:[a-z+]+://)?(?:[^/]*@)?", "", url.strip().lower())
    return re.sub(r":(?:\d+/)?", "/", name, count=1).rstrip("/").removesuffix(".git")


def _is_here(entry: dict[str, list[str]], root: str, remote: str) -> bool:
    if root not in entry["roots"]:
        return False
    if not remote or not entry["remotes"] or remote in entry["remotes"]:
        return True
    return _first_commit(root) in entry["commits"]  # a changed remote, or another repository in the same place


def _same_repository(known: dict[str, dict[str, list[str]]], remote: str, commit: str) -> str | None:
    for project_id, entry in known.items():
        if remote in entry["remotes"]:
            return project_id
        # Projects made from one template share a first commit, so it only identifies a repository that has moved.
        moved = not any(os.path.isdir(root) for root in entry["roots"])
        cloned = remote in map(remote_name, entry["roots"])
        if commit in entry["commits"] and (cloned or (moved and not (remote and entry["remotes"]))):
            return project_id
    return None


def _new_id(root: str, remote: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", os.path.basename(remote or root).lower()).strip("-")[:40] or "project"
    return f"{name}-{hashlib.sha256(os.fsencode(remote or root)).hexdigest()[:10]}"


def _merged(old: dict[str, list[str]], new: dict[str, list[str]]) -> dict[str, list[str]]:
    return {key: list(dict.fromkeys(filter(None, [*old.get(key, []), *new[key]]))) for key in new}


def _remember(project_id: str, entry: dict[str, list[str]]) -> None:
    if recording_disabled():
        return
    # In a sandbox that refuses the write, the id is derived again next time.
    with contextlib.suppress(OSError), locked(os.path.join(make_data_folder(), "projects.lock")):
        known = known_projects()
        known[project_id] = _merged(known.get(project_id, {}), entry)
        content = json.dumps({"version": FORMAT_VERSION, "projects": known}, indent=1)
        write_atomic(os.path.join(data_folder(), "projects.json"), content.encode())


def _remote(checkout: str) -> str:
    try:
        config = Path(common_git_folder(checkout), "config").read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
    remotes = dict(re.findall(r'\[remote "([^"]+)"\][^\[]*?\burl\s*=\s*(.+)', config))
    return remote_name(remotes.get("origin") or next(iter(remotes.values()), ""))


def _first_commit(root: str) -> str:
    return "".join((git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=5) or "").split()[:1])
