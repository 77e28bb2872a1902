"""A project's identity, which follows its repository through a rename or a new clone."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import json
import os
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_retro.base.atomic import locked, write_atomic
from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder, make_data_folder, recording_disabled
from agent_retro.base.formats import PROJECT_LIST
from agent_retro.base.git import git
from agent_retro.base.repository import common_git_folder, find_checkout, made_at, project_root, text_if_any

Entry = dict[str, list[str]]
"""What is known of a project: its `roots`; its `remotes`, the present one last; its first `commits`; when each of its
checkouts was `made`, and first `seen`; the project that it `parted` from; and the `former`
and `disowned` folders of `Project`."""

_NAMELESS_FOLDERS = ("checkout", "repo", "repository", "main", "master", "trunk", "src", "source", "workspace")


@dataclass(frozen=True)
class Project:
    """`root` is the main checkout, `checkout` the working tree in use, `roots` every place that it has been."""

    id: str
    root: Path
    checkout: Path
    roots: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
    former: tuple[str, ...] = ()
    """Folders that retro never saw it in, and whose sessions proved to be its own."""
    disowned: tuple[str, ...] = ()
    """Folders whose sessions are not its own, by the user's word."""

    @property
    def name(self) -> str:
        """The repository's, as its remote has it, or else its folder's."""
        if self.remotes and not self.remotes[-1].startswith(("/", ".")):
            return os.path.basename(self.remotes[-1])
        folder = self.root.parent if self.root.name in _NAMELESS_FOLDERS and self.root.parent.name else self.root
        return folder.name.removesuffix(".git") or str(self.root)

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
    remote = checkout_remote(checkout) if checkout else ""
    known = known_projects()
    changed = copy.deepcopy(known)
    project_id = _identify(changed, root, remote)
    if remember:  # otherwise the id must stay the one under which guards and decisions lie
        _part_clones(changed, project_id)
        project_id = _identify(changed, root, remote)
        _remember({key: entry for key, entry in changed.items() if entry != known.get(key)})
    lists = (tuple(changed[project_id].get(key, ())) for key in ("roots", "remotes", "former", "disowned"))
    return Project(project_id, Path(root), Path(checkout or root), *lists)


def note_folders(project: Project, *, former: Sequence[str] = (), disowned: Sequence[str] = ()) -> None:
    if entry := known_projects().get(project.id):
        lists = {
            key: [folder for folder in dict.fromkeys([*entry.get(key, []), *added]) if folder not in removed]
            for key, added, removed in (("former", former, disowned), ("disowned", disowned, former))
        }
        _remember({project.id: entry | lists})


def known_projects() -> dict[str, Entry]:
    path = os.path.join(data_folder(), "projects.json")
    try:
        with open(path, encoding="utf-8") as file:
            projects = PROJECT_LIST.upgraded(json.load(file), path)["projects"]
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise RetroError(f"{path} is damaged ({error}). Move it aside; retro lists the projects again.") from error
    return dict(projects)


def remote_name(url: str) -> str:
    """One spelling for the SSH and HTTPS addresses of a repository, with no credentials."""
    name = re.sub(r"^(?:[a-z+]+://)?(?:[^/]*@)?", "", url.strip().lower())
    return re.sub(r":(?:\d+/)?", "/", name, count=1).rstrip("/").removesuffix(".git")


def has_remote(entry: Entry, remote: str) -> bool:
    """Still: one that it has left behind may be a template's, from which other projects are cloned too."""
    present = {checkout_remote(root) for root in entry["roots"] if _is_here(entry, root)}
    return bool(remote) and remote in (present or entry["remotes"][-1:])


def new_id(root: str, remote: str, taken: Collection[str] = ()) -> str:
    """The same on every machine for one remote, unless another project has that id here."""
    name = re.sub(r"[^a-z0-9]+", "-", os.path.basename(remote or root).lower()).strip("-")[:40] or "project"
    basis = remote or root
    while (candidate := f"{name}-{hashlib.sha256(os.fsencode(basis)).hexdigest()[:10]}") in taken:
        basis += root
    return candidate


def _identify(known: dict[str, Entry], root: str, remote: str) -> str:
    """The id of the project in this folder. Its entry is made, or brought up to date."""
    made = str(made_at(root) or "")
    project_id = next((key for key, entry in reversed(known.items()) if _is_here(entry, root)), None)
    entry = known.get(project_id or "", {})
    current = remote in ("", *entry.get("remotes", [])[-1:], *map(remote_name, entry.get("roots", [])))
    if project_id and current and (not made or (entry["commits"] and made in entry.get("made", []))):
        return project_id
    commit = _first_commit(root) if find_checkout(root) else ""
    project_id = project_id or _same_repository(known, remote, commit, made) or new_id(root, remote, known)
    entry = known.setdefault(project_id, {})
    added = {"roots": root, "commits": commit, "made": made, "remotes": remote}
    entry["remotes"] = [other for other in entry.get("remotes", []) if other != remote]
    if made and made not in entry.get("made", []):
        added["seen"] = str(time.time())
    for key, value in added.items():
        entry[key] = list(dict.fromkeys(filter(None, [*entry.get(key, []), value])))
    return project_id


def _is_here(entry: Entry, root: str) -> bool:
    """Whether the folder still holds this project, and not another that was put in its place."""
    if root not in entry["roots"] or not os.path.isdir(root):
        return False
    made, remote = made_at(root), checkout_remote(root)
    if str(made) in entry.get("made", []) or remote in entry["remotes"] or not (made and entry["commits"]):
        return True
    if remote and entry["remotes"] and entry.get("made"):
        return False
    if any(git(root, "cat-file", "-e", commit, timeout=5) is not None for commit in entry["commits"]):
        return True
    # Its history was started afresh, if files from before are still there.
    seen = float(entry.get("seen", ["0" if remote else "inf"])[-1])
    files = (file for child in Path(root).glob("[!.]*") for file in (child, *child.glob("*")))
    return any(file.lstat().st_ctime < seen for file in files)


def _same_repository(known: dict[str, Entry], remote: str, commit: str, made: str) -> str | None:
    for project_id, entry in known.items():
        if has_remote(entry, remote):
            return project_id
        # Clones of a template share a first commit, so that only identifies a repository that has moved.
        standing = any(_is_here(entry, root) for root in entry["roots"])
        same = made in entry["made"] if entry.get("made") else not (remote and entry["remotes"])
        if commit in entry["commits"] and (remote in map(remote_name, entry["roots"]) or (same and not standing)):
            return project_id
    return None


def _part_clones(known: dict[str, Entry], project_id: str) -> None:
    """Clones that no longer have the same remote are different projects, and those that have it again are one."""
    entry = known[project_id]
    local = {"", *map(remote_name, entry["roots"])}
    standing = {root: checkout_remote(root) for root in entry["roots"] if _is_here(entry, root)}
    remotes = {root: remote for root, remote in standing.items() if remote not in local}
    kept = next(iter(remotes.values()), "")
    for root, remote in remotes.items():
        joined = _same_repository({key: known[key] for key in entry.get("parted", [])}, remote, "", "")
        if remote == kept and not joined:
            continue
        entry["roots"].remove(root)
        entry["remotes"] = [other for other in entry["remotes"] if other not in (remote, kept)] + [kept] * (not joined)
        heir = _identify(known, root, remote)
        known[heir]["parted"] = [project_id] * (not joined)
        _hand_on(project_id, heir)


def _hand_on(project_id: str, heir: str) -> None:
    """What the user decided while the two were one holds for both, guards included."""
    top = Path(data_folder())
    files = [] if recording_disabled() else [*top.glob(f"*/{project_id}.json"), *top.glob(f"*/{project_id}/**/*")]
    with contextlib.suppress(OSError):
        for file in files:
            twin = top / str(file.relative_to(top)).replace(project_id, heir, 1)
            if file.is_file() and not twin.exists():
                make_data_folder(*twin.relative_to(top).parts[:-1])
                write_atomic(twin, file.read_bytes())


def _remember(entries: dict[str, Entry]) -> None:
    if not entries or recording_disabled():
        return
    # In a sandbox that refuses the write, the id is derived again next time.
    with contextlib.suppress(OSError), locked(os.path.join(make_data_folder(), "projects.lock")):
        content = json.dumps({"version": PROJECT_LIST.version, "projects": known_projects() | entries}, indent=1)
        write_atomic(os.path.join(data_folder(), "projects.json"), content.encode())


def checkout_remote(checkout: str) -> str:
    config = text_if_any(common_git_folder(checkout), "config")
    remotes = dict(re.findall(r'\[remote "([^"]+)"\][^\[]*?\burl\s*=\s*(.+)', config))
    return remote_name(remotes.get("origin") or next(iter(remotes.values()), ""))


def _first_commit(root: str) -> str:
    return "".join((git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=5) or "").split()[:1])
