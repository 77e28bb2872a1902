"""Memory against its budget, and what the agents load."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_retro.base.memory_index import Measure
from agent_retro.base.text import count, one_line
from agent_retro.instructions.health import Health, stranded_memory
from agent_retro.instructions.memory import LINE_LIMIT
from agent_retro.instructions.model import AGENT_NAMES, InstructionFile, Instructions, Line, shown_name
from agent_retro.memory.compaction import Candidate
from agent_retro.views.output import styled
from agent_retro.views.suggestions import suggesting

_MOST_NAMED = 10


def memory_text(instructions: Instructions, checked: Sequence[Health], *, full: bool = False) -> str:
    lines = []
    for health in checked:
        memory = health.memory
        lines.append(styled(health.name, "strong"))
        size = measure_text(memory.measured) if memory.index else "No index yet"
        lines.append(f"  {size}; {count(len(memory.entries), 'entry', 'entries')}.")
        faults = {
            "Never loaded": list(map(_line, health.never_loaded)),
            f"Over {LINE_LIMIT} characters": list(map(_line, health.too_long)),
            "Broken links": [
                f"line {pointer.line.number}: {one_line(pointer.target, 90)}" for pointer in health.broken
            ],
            "Not in the index": [entry.path.name for entry in health.unindexed],
        }
        for title, items in faults.items():
            shown = items if full else items[:_MOST_NAMED]
            lines += [styled(f"  {title} ({len(items)}):", "warn")] * bool(items) + [f"    {item}" for item in shown]
            lines += [f"    … and {len(items) - len(shown)} more; --full names them"] * (len(items) > len(shown))
        lines.append("")
    lines += _loading(instructions)
    lines += [styled(warning, "warn") for warning in _warnings(instructions)]
    if not all(health.sound for health in checked):
        lines += ["", suggesting("`retro memory compact` proposes what to change.")]
    return "\n".join(lines).rstrip()


def memory_json(instructions: Instructions, checked: Sequence[Health]) -> dict[str, object]:
    return {
        "indexes": [_health_json(health) for health in checked],
        "files": [_file_json(file) for file in instructions.files if file.kind not in ("entry", "log")],
        "tokens_at_start": {agent: instructions.tokens_at_start(agent) for agent in AGENT_NAMES},
        "warnings": _warnings(instructions),
    }


def measure_text(measured: Measure) -> str:
    return styled(f"{measured.describe()} ({measured.share:.0%})", "bad" if measured.cut else "good")


def measure_json(measured: Measure) -> dict[str, object]:
    return {
        "lines": measured.lines,
        "size": measured.size,
        "budget": measured.budget._asdict(),
        "over_budget": bool(measured.cut),
    }


def candidates_text(candidates: Sequence[Candidate]) -> str:
    lines = [styled("For you or your agent to judge, and to word as `edits` for `retro propose --file`:", "strong")]
    for candidate in candidates:
        lines += [f"  {candidate.kind}: {candidate.question}", *(f"    {place}" for place in candidate.places)]
    return "\n".join(lines)


def _health_json(health: Health) -> dict[str, object]:
    return {
        "file": health.name,
        "role": health.memory.role or None,
        "exists": health.memory.index is not None,
        **measure_json(health.memory.measured),
        "entries": len(health.memory.entries),
        "never_loaded": [{"line": line.number, "text": line.text} for line in health.never_loaded],
        "too_long": [{"line": line.number, "text": line.text} for line in health.too_long],
        "broken_links": [{"line": pointer.line.number, "target": pointer.target} for pointer in health.broken],
        "unindexed": [entry.name for entry in health.unindexed],
    }


def _file_json(file: InstructionFile) -> dict[str, object]:
    return {
        "file": file.name,
        "kind": file.kind,
        "owner": file.owner,
        "loads": file.loads,
        "paths": file.globs,
        "tokens": max(map(file.tokens, file.loads), default=0),
    }


def _agents(instructions: Instructions) -> list[str]:
    """Agents read each other's files, so only those are named that are in use, or after which a file is named."""
    names = " ".join(file.name.lower() for file in instructions.files if file.kind == "instructions")
    named = [agent for agent in AGENT_NAMES if re.search(rf"\b{agent}\b", names)]
    return instructions.agents_in_use(named) or list(AGENT_NAMES)


def _loading(instructions: Instructions) -> list[str]:
    lines = []
    for agent in _agents(instructions):
        if listed := ", ".join(file.name for file in instructions.loaded(agent) if file.tokens(agent)):
            tokens = instructions.tokens_at_start(agent)
            lines.append(f"{AGENT_NAMES[agent]} starts with about {tokens:,} tokens: {listed}")
    for file in instructions.files:
        if file.kind == "instructions" and not file.problem and not file.document.text.strip():
            lines.append(f"{file.name} is empty.")
    return lines


def _warnings(instructions: Instructions) -> list[str]:
    warnings = [] if instructions.memory_enabled else ["Native memory is switched off, so none of it loads."]
    agents = _agents(instructions)
    for file in instructions.files:
        if file.kind in ("instructions", "rule"):
            skips = ((agent, skip) for agent, skip in file.skips.items() if agent in agents or agent in file.cuts)
            warnings += [f"{AGENT_NAMES[agent]} and {file.name}: {skip.reason}." for agent, skip in skips]
        if file.kind in ("instructions", "rule", "index", "entry") and not file.document.lines and file.problem:
            warnings.append(file.problem)
    for folder in stranded_memory(instructions):
        here = shown_name(instructions.project, instructions.memory_folder)
        warnings.append(f"Memory from the project's old place no longer loads: move {folder} to {here}.")
    return warnings


def _line(line: Line) -> str:
    return f"line {line.number}: {one_line(line.text, 90)}"
