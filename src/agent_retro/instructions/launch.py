"""What one agent loads in a session that is started in one folder, worked out from its `Loading`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from agent_retro.agents.loading import Loading, RuleFolder
from agent_retro.instructions.front_matter import list_of, text_of
from agent_retro.instructions.markdown import imports
from agent_retro.instructions.model import (
    EAGERNESS,
    FileKind,
    InstructionFile,
    Load,
    Owner,
    Skip,
    fits,
)
from agent_retro.instructions.survey import Survey

_RULE_DEPTH = 4


class Launch:
    """`skips` says why a file that the agent looks at loads in part, or not at all."""

    def __init__(self, survey: Survey, loading: Loading, folder: Path) -> None:
        self.loads: dict[InstructionFile, Load] = {}
        self.skips: dict[InstructionFile, Skip] = {}
        self._survey, self._loading, self._top = survey, loading, survey.project.checkout
        self._launch, self._above = folder, set(self._top.parents)
        self._spent: dict[Path, int] = {}
        self._hops: dict[InstructionFile, int] = {}
        self._own_files()
        self._own = set(self.loads)
        inside = [place for place in (*reversed(folder.parents), folder) if place.is_relative_to(self._top)]
        chain = [*reversed(self._top.parents[: loading.above]), *inside]
        groups = {place: self._groups(place) for place in chain}
        # With one choice for the whole chain, a file in any of its folders hides the later groups in all.
        found = [[file for place in chain for file in groups[place][rank]] for rank in range(len(loading.files))]
        for place in chain:
            self._folder(place, groups[place], found if loading.choice != "folder" else groups[place], Load("start"))
        for glob in loading.extra:
            for path in self._matches(glob):
                self._take(self._survey.add(path, "instructions"), Load("start"))
        for name, place in survey.subfolders.items():
            if folder == self._top or folder in place.parents:
                own = self._groups(place)
                rivals = (
                    [above + here for above, here in zip(found, own, strict=True)]
                    if loading.choice == "session"
                    else own
                )
                self._folder(place, own, rivals, Load(loading.below, (f"{name}/**",)))

    def _own_files(self) -> None:
        loading, add = self._loading, self._survey.add
        groups = [
            [file for path in group if (file := add(path, "instructions", "user"))] for group in loading.user_files
        ]
        self._first_group(groups, groups, Load("start"))
        for rules in loading.user_rules:
            self._rules(rules, Path(rules.path), Load("start"))
        for skills in loading.user_skills:
            self._skills(skills, "user")
        for plugin, skills in loading.plugins.items():
            self._skills(skills, "plugin", plugin)

    def _groups(self, folder: Path) -> list[list[InstructionFile]]:
        groups = self._loading.files
        if self._is_skipped(folder):
            groups = [[name for name in group if ".local." in name] for group in groups]
        return [[file for name in group for file in self._named(folder, name)] for group in groups]

    def _is_skipped(self, folder: Path) -> bool:
        main = self._survey.project.root
        return self._loading.skips_main_checkout and folder in self._above and folder.is_relative_to(main)

    def _named(self, folder: Path, name: str) -> Iterator[InstructionFile]:
        """Only at the top is a name in another case surely meant for an agent: docs/agents.md is not."""
        spellings = self._survey.spellings(folder, name)
        for path in spellings:
            proper = folder / name
            if path == proper:
                # The user's own file is none of the project's, though it may lie in a folder above it.
                if (file := self._survey.add(path, "instructions")) and (file not in self._own or folder == self._top):
                    yield file
            elif folder == self._top and name.endswith(".md") and (file := self._survey.add(path, "instructions")):
                if proper in spellings and file is self._survey.add(proper, "instructions"):
                    continue  # a link
                file.proper_name = file.proper_name or name
                if proper not in spellings and os.path.isfile(proper):  # this file system ignores the case
                    yield file

    def _folder(
        self, folder: Path, groups: list[list[InstructionFile]], rivals: list[list[InstructionFile]], load: Load
    ) -> None:
        for file in self._first_group(groups, rivals, load):
            if self.loads.get(file) == load:  # not where it is a link to a file above
                self._limit(file, folder)
        for rules in () if self._is_skipped(folder) else self._loading.rules:
            if (folder == self._top or not rules.only_at_top) and self._survey.spellings(folder, rules.path):
                self._rules(rules, folder / rules.path, load, base=folder)
        for name in self._loading.also_below if load.when == "path" else ():
            self._take(next(self._named(folder, name), None), load)
        has_skills = folder not in self._above if self._loading.skills_above else folder == self._launch
        for name in self._loading.skills if has_skills else ():
            if self._survey.spellings(folder, name.partition("/")[0]):
                self._skills(folder / name)

    def _first_group(
        self, groups: list[list[InstructionFile]], rivals: list[list[InstructionFile]], load: Load
    ) -> list[InstructionFile]:
        rank = next((rank for rank, files in enumerate(rivals) if files), None)
        if rank is None:
            return []
        for file in groups[rank]:
            self._take(file, load)
        for file in (file for group in groups[rank + 1 :] for file in group if file not in self.loads):
            self.skips[file] = Skip("hidden", f"{rivals[rank][-1].name} takes its place")
        return groups[rank]

    def _rules(self, rules: RuleFolder, place: Path, load: Load, base: Path | None = None) -> None:
        prefix = f"{base.relative_to(self._top).as_posix()}/" if base and self._top in base.parents else ""
        for path in self._survey.below(place, rules.suffix, _RULE_DEPTH):
            if not (file := self._survey.add(path, "rule", None if base else "user")):
                continue
            globs = list_of(file.front_matter, rules.key.lower())
            always = text_of(file.front_matter, rules.always.lower()).lower() == "true"
            if globs and not always and "**" not in globs:
                bare = (glob.removesuffix("/**").rstrip("/") for glob in globs if rules.like_gitignore)
                anywhere = tuple(f"{prefix}**/{glob}" for glob in bare if "/" not in glob)
                self._take(file, Load("path", tuple(prefix + glob.lstrip("/") for glob in globs), implied=anywhere))
            else:
                self._take(file, load if always or globs or not rules.always else Load("demand"))

    def _skills(self, folder: Path, owner: Owner | None = None, plugin: str = "") -> None:
        places: list[tuple[Path, str, int, FileKind]] = [(folder, "SKILL.md", self._loading.skill_depth, "skill")]
        if self._loading.commands:
            places += [(folder.parent / "commands", ".md", 2, "command"), (folder.parent / "agents", ".md", 1, "agent")]
        for place, suffix, depth, kind in places:
            for path in self._survey.below(place, suffix, depth):
                if file := self._survey.add(path, kind, owner):
                    file.plugin = file.plugin or plugin
                    self.loads.setdefault(file, Load("demand"))

    def _take(self, file: InstructionFile | None, load: Load, hops: int = 0) -> None:
        """Load the file, and what it imports."""
        loading = self._loading
        if not file:
            return
        if loading.excluded and fits(file.path.as_posix(), loading.excluded):
            self.skips[file] = Skip("excluded", f"the setting {loading.excluded_setting} names it")
            return
        if earlier := self.loads.get(file):
            if earlier.when == load.when:
                load = load._replace(globs=tuple(dict.fromkeys((*earlier.globs, *load.globs))))
            if EAGERNESS[earlier.when] < EAGERNESS[load.when] or (earlier == load and self._hops.get(file, 0) <= hops):
                return
        self.loads[file], self._hops[file] = load, hops
        self.skips.pop(file, None)
        if loading.imports and file.path.name not in loading.without_imports:
            for name in imports(file.document.lines):
                self._import(file, Path(os.path.realpath(file.path.parent / os.path.expanduser(name))), load, hops)

    def _import(self, file: InstructionFile, path: Path, load: Load, hops: int) -> None:
        loading = self._loading
        imported = self._survey.add(path, "instructions", file.owner if path.is_relative_to(self._top) else "user")
        if not imported or path.suffix in loading.not_imported:
            return
        may_leave = file.owner == "user" or path.is_relative_to(self._launch)
        if not may_leave and (bound := loading.import_bound(self._launch)) and not path.is_relative_to(bound):
            skip = Skip("excluded", f"{file.name} imports it from outside the project, which it has not been allowed")
        elif hops >= loading.imports:
            skip = Skip("past limit", f"it follows only {loading.imports} imports in a row")
        else:
            file.imports.add(imported)
            self._take(imported, load, hops + 1)
            return
        if imported not in self.loads:
            self.skips[imported] = skip

    def _limit(self, file: InstructionFile, folder: Path) -> None:
        """A folder's file gets what the files above it have left."""
        limit = self._loading.limit
        if limit is None:
            return
        spent = next((self._spent[above] for above in folder.parents if above in self._spent), 0)
        document = file.document
        sizes = (len(body) + len(ending) for body, ending in zip(document.bodies, document.endings, strict=True))
        starts = list(accumulate(sizes, initial=spent + len(document.mark)))
        self._spent[folder] = starts[-1]
        rows = enumerate(zip(starts, document.bodies, strict=False), 1)
        if cut := next((number for number, (start, body) in rows if body.strip() and start + len(body) > limit), 0):
            self.loads[file] = self.loads[file]._replace(cut=cut)
            size = f"{starts[-1]:,} of {limit:,} bytes{', with the files above it' * bool(spent)}"
            self.skips[file] = Skip("past limit", f"it stops before line {cut} ({size})")

    def _matches(self, glob: str) -> Sequence[Path]:
        path = self._top / os.path.expanduser(glob)
        plain = next((depth for depth, part in enumerate(path.parts) if not set(part).isdisjoint("*?[{")), None)
        if plain is None:
            return [path]
        depth = _RULE_DEPTH if "**" in glob else len(path.parts) - plain - 1
        suffix = path.suffix if path.suffix[1:].isalnum() else ".md"
        found = self._survey.below(Path(*path.parts[:plain]), suffix, depth)
        return [match for match in found if fits(match.as_posix(), [path.as_posix()])]
