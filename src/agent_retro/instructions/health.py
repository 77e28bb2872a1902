"""Each memory index against its budget, and what is amiss in it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from agent_retro.base.memory_index import INDEX_NAME, default_memory_folder
from agent_retro.instructions.memory import LINE_LIMIT, Memory, Pointer, memories
from agent_retro.instructions.model import InstructionFile, Instructions, Line, shown_name


@dataclass(frozen=True)
class Health:
    name: str
    """Of the index, which may not exist."""
    memory: Memory
    never_loaded: list[Line]
    too_long: list[Line]
    broken: list[Pointer]
    unindexed: list[InstructionFile]

    @property
    def sound(self) -> bool:
        return not (self.never_loaded or self.too_long or self.broken or self.unindexed)


def check_memories(instructions: Instructions) -> list[Health]:
    """Native memory first, then each role's."""
    return [check_memory(instructions, memory) for memory in memories(instructions)]


def check_memory(instructions: Instructions, memory: Memory) -> Health:
    lines = [line for line in memory.index.lines if not line.comment] if memory.index else []
    cut = memory.measured.cut
    return Health(
        shown_name(instructions.project, memory.folder / INDEX_NAME),
        memory,
        [line for line in lines if 0 < cut <= line.number],
        [line for line in lines if len(line.text) > LINE_LIMIT and not line.code],
        [pointer for pointer in memory.pointers if not _leads_somewhere(instructions, pointer)],
        memory.unindexed,
    )


def stranded_memory(instructions: Instructions) -> list[Path]:
    """Memory that the client filed under a path which the project has since left, and so no longer loads."""
    left = (root for root in (*instructions.project.roots, *instructions.project.former) if not os.path.isdir(root))
    folders = (Path(os.path.realpath(default_memory_folder(root))) for root in left)
    return [folder for folder in folders if folder != instructions.memory_folder and (folder / INDEX_NAME).is_file()]


def _leads_somewhere(instructions: Instructions, pointer: Pointer) -> bool:
    """Agents also link to the project's own files, from its top."""
    return os.path.exists(pointer.path) or os.path.exists(
        instructions.project.checkout / pointer.target.partition("#")[0]
    )
