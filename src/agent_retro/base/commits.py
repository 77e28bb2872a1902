"""What can be told of commits without starting git. On the hook's path."""

from __future__ import annotations

import os

from agent_retro.base.repository import common_git_folder, git_folder


def is_hash(text: str) -> bool:
    return len(text) >= 7 and not text.strip("0123456789abcdef")


def commit_subject(output: str, arguments: list[str]) -> str:
    """From what `git commit` printed, else from its arguments; empty if neither has it."""
    for line in output.split("\n"):
        where, _, subject = line.partition("] ")
        if where.startswith("[") and is_hash(where.rpartition(" ")[2]):
            return subject
    for flag, value in zip(arguments, arguments[1:]):
        if flag == "--message" or (flag.startswith("-") and flag.endswith("m")):
            return "" if value.startswith("$") else value.partition("\n")[0]
    return ""


def read_head(checkout: str) -> str:
    """The commit that is checked out, read without starting git; empty if there is none."""
    head = _read(os.path.join(git_folder(checkout), "HEAD"))
    if head.startswith("ref: "):
        name, common = head[5:], common_git_folder(checkout)
        head = _read(os.path.join(common, name))
        if not head:
            packed = _read(os.path.join(common, "packed-refs")).split("\n")
            head = next((line.partition(" ")[0] for line in packed if line.endswith(" " + name)), "")
    return head if is_hash(head) else ""


def committed_since(checkout: str, moment: float) -> bool:
    """Whether the latest move of HEAD was a commit made after then, by whomever."""
    move, _, deed = _read(os.path.join(git_folder(checkout), "logs", "HEAD"), 2000).rpartition("\n")[2].partition("\t")
    seconds = "".join(move.split(" ")[-2:-1])
    return deed.startswith("commit") and seconds.isdecimal() and int(seconds) >= int(moment)


def _read(path: str, tail: int = 16_000_000) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - tail))
        return file.read().decode("utf-8", "replace").strip()
