import json
import pkgutil

import msgspec
import pytest

from agent_retro.base.errors import RetroError
from agent_retro.base.formats import Format
from agent_retro.state import stores
from agent_retro.state.records import read_record
from tests.conftest import unclaimed_files


def test_every_function_that_a_store_names_exists():
    names = {name for store in stores.STORES for name in (store.forget, store.redact) if name}

    assert names and all(callable(pkgutil.resolve_name(f"agent_retro.{name}")) for name in names)


def test_a_file_that_no_store_claims_is_found(home):
    stray = home / "retro/projects/shop/diary.json"
    stray.parent.mkdir(parents=True)
    for path in (stray, stray.with_name("dismissals.json")):
        path.touch()

    assert unclaimed_files() == [stray]
    stray.unlink()


class Note(msgspec.Struct):
    version: int
    words: list[str]


def test_an_older_record_is_upgraded_and_a_newer_one_refused(home, monkeypatch):
    monkeypatch.setattr(stores, "STORES", list(stores.STORES))
    path = stores.Store("note.json", Format(lambda old: {"words": old["text"].split()})).path()
    path.parent.mkdir()

    path.write_text(json.dumps({"version": 1, "text": "a b"}))
    assert read_record(path, Note) == Note(2, ["a", "b"])

    path.write_text(json.dumps({"version": 3}))
    with pytest.raises(RetroError, match="format version 3; this retro reads 2"):
        read_record(path, Note)
    path.unlink()
