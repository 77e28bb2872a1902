"""What can be told of commits without starting git. On the hook's path."""

from __future__ import annotations

from agent_retro.base.repository import common_git_folder, git_folder, text_if_any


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
    head = text_if_any(git_folder(checkout), "HEAD")
    if head.startswith("ref: "):
        name, common = head[5:], common_git_folder(checkout)
        head = text_if_any(common, name)
        if not head:
            packed = text_if_any(common, "packed-refs").split("\n")
            head = next((line.partition(" ")[0] for line in packed if line.endswith(" " + name)), "")
    return head if is_hash(head) else ""


def committed_since(checkout: str, moment: float) -> bool:
    """Whether the latest move of HEAD was a commit made after then, by whomever."""
    move, _, deed = text_if_any(git_folder(checkout), "logs", "HEAD", tail=2000).rpartition("\n")[2].partition("\t")
    seconds = "".join(move.split(" ")[-2:-1])
    return deed.startswith("commit") and seconds.isdecimal() and int(seconds) >= int(moment)
