"""Writing the file that --out names."""

from __future__ import annotations

import os
import re

from agent_retro.base.atomic import write_atomic
from agent_retro.base.errors import RetroError

# How each of retro's own outputs opens: a digest, a page for the judge, a study, skills, a report and a bundle.
_OWN_OPENING = re.compile(
    rb"# Digest of .* sessions?\b|# page-[0-9a-f]{6}\w*\s*\n|# Study of session \S+\s+## Summary"
    rb'|\{\s*"version": \d+,\s*"skills": \[\s*(?:\],\s*"never_ran"|\{\s*"name": ".*",\s*"runs")'
    rb"|<!doctype html>\s(?:<.*\s){3}<meta .*content=\"default-src 'none'; style-src 'sha256-"
    rb'|\{"format": ?"retro-bundle"'
)


def check_out(path: str | os.PathLike[str]) -> None:
    """A command that reads replaces only an empty file, or an earlier output of retro's."""
    if not os.path.exists(path):
        return
    if not os.path.isfile(path):
        raise RetroError(f"--out {path} is not a regular file. Name one, or leave out --out and redirect the output.")
    with open(path, "rb") as file:
        opening = file.read(1000)
    if opening and not _OWN_OPENING.match(opening):
        raise RetroError(f"{path} exists and retro did not write it, so it was left alone. Give --out another path.")


def save_out(path: str, content: bytes) -> None:
    """Missing folders are made."""
    try:
        check_out(path)
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        write_atomic(path, content)
    except OSError as error:
        raise RetroError(f"Cannot write {path}: {error.strerror}.") from error
