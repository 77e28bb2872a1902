"""Kills, rivals, a full disk, damage and other versions lose nothing."""

import contextlib
import os
import sqlite3
import subprocess
import sys

import pytest

from agent_retro.history import database, schema
from tests.builders import Claude

# Runs retro with one session to a transaction, and dies without warning at the nth SQL statement.
DYING = """
import os, sys
from agent_retro.cli.main import run
from agent_retro.history import database, workers

left, connect = int(sys.argv[1]), database.connect
def count(statement):
    global left
    left -= 1
    if not left:
        os._exit(9)
def traced(path):
    connection = connect(path)
    connection.set_trace_callback(count)
    return connection
database.connect, workers._BATCH_BYTES = traced, 1
sys.exit(run(["index", "--quiet"]))
"""


@pytest.fixture
def sessions(project):
    return [Claude(project, day=day).person(f"Wish {day}").shell("make", "boom", code=1).save() for day in range(4)]


@pytest.fixture
def index(home):
    return home / "retro/index.sqlite"


def texts(retro):
    return [message["text"] for message in retro("messages", "--json").json["messages"]]


WISHES = ["Wish 0", "Wish 1", "Wish 2", "Wish 3"]


@pytest.mark.parametrize("statement", [3, 9, 24, 33, 41, 58])
def test_an_update_survives_a_kill(sessions, retro, statement):
    assert subprocess.run([sys.executable, "-c", DYING, str(statement)]).returncode == 9

    assert texts(retro) == WISHES


def test_eight_commands_at_once_agree_and_see_no_lock(sessions):
    command = [sys.executable, "-m", "agent_retro", "messages"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(8)]
    results = [(*run.communicate(), run.returncode) for run in runs]

    assert [(out.count("Wish"), code) for out, _, code in results] == [(4, 0)] * 8
    assert not any("locked" in err for _, err, _ in results)


def test_a_full_disk_still_gives_the_answer_and_keeps_the_index(sessions, project, retro, monkeypatch):
    retro("index")
    Claude(project, day=9).person(os.urandom(9000).hex()).save()
    connect = database.connect

    def full(path):
        connection = connect(path)
        if path != ":memory:":
            connection.execute("PRAGMA max_page_count = 1")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(database, "connect", full)
        result = retro("messages", "--json")
        assert "disk is full" in retro("index", expect=1).err

    assert len(result.json["messages"]) == 5 and "Nothing is saved in this run" in result.err
    assert len(texts(retro)) == 5


def test_reading_works_where_the_data_folder_cannot_be_made(sessions, home, retro, monkeypatch):
    (home / "file").write_text("")
    monkeypatch.setenv("RETRO_HOME", str(home / "file/retro"))

    result = retro("messages")

    assert result.out.count("Wish") == 4 and "cannot be written" in result.err


def test_a_file_that_is_no_database_is_set_aside(sessions, index, retro):
    retro("index")
    index.write_bytes(b"not a database" * 500)

    result = retro("messages")

    assert result.out.count("Wish") == 4 and "set aside" in result.err
    assert b"not a database" * 500 in [copy.read_bytes() for copy in index.parent.glob("index.sqlite.damaged-*")]


def test_whole_sessions_are_saved_from_a_damaged_index(sessions, index, retro):
    retro("index")
    for session in sessions:
        session.path.unlink()
    with contextlib.closing(sqlite3.connect(index)) as connection, connection:
        connection.execute("UPDATE sessions SET record = x'00ff' WHERE id = ?", (sessions[1].id,))

    assert texts(retro) == ["Wish 0", "Wish 2", "Wish 3"]


def zeroed(start, length):
    return lambda content: content[:start] + bytes(length) + content[start + length :]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(zeroed(0, 100), id="the header"),
        pytest.param(zeroed(0, 4096), id="the schema"),
        pytest.param(zeroed(16, 2), id="the page size"),
        pytest.param(zeroed(60, 4), id="the version"),
        pytest.param(lambda content: content[:60] + b"junk" + content[64:], id="a version that never was"),
        pytest.param(zeroed(4096, 4096), id="the top of the sessions' tree"),
        pytest.param(lambda content: content[:44] + b"junk" + content[48:], id="the schema's format"),
        pytest.param(lambda content: os.urandom(4096) + content[4096:], id="noise"),
    ],
)
def test_damage_that_spares_the_rows_loses_nothing(project, index, retro, damage):
    wishes = [f"Wish {day} " + os.urandom(day * 150).hex(" ") for day in range(30)]
    sessions = [Claude(project, day=day).person(wish).save() for day, wish in enumerate(wishes)]
    before = texts(retro)
    for session in sessions:
        session.path.unlink()
    index.write_bytes(damage(index.read_bytes()))

    result = retro("messages", "--json")

    assert [message["text"] for message in result.json["messages"]] == before and len(before) == 30
    assert "Sessions saved from it: 30." in result.err


def test_an_emptied_index_does_not_pass_for_a_new_one(sessions, index, retro):
    retro("index")
    index.write_bytes(b"")

    assert "emptied or deleted" in retro("messages").err
    assert texts(retro) == WISHES


@pytest.mark.parametrize("lose", [os.unlink, lambda path: os.truncate(path, 0)])
def test_what_the_log_holds_outlives_the_index(sessions, index, retro, lose):
    log = index.with_name("index.sqlite-wal")
    with contextlib.closing(database.Database()) as reader:
        reader.connection.execute("SELECT * FROM sessions").fetchall()
        retro("index")
        logged = log.read_bytes()
    log.write_bytes(logged)
    lose(index)
    for session in sessions:
        session.path.unlink()

    assert "Sessions saved from it: 4." in retro("messages").err
    assert texts(retro) == WISHES


def test_a_command_that_meets_damage_midway_still_answers(sessions, index, retro):
    retro("index")
    with contextlib.closing(sqlite3.connect(index)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'signals'").fetchone()
    index.write_bytes(zeroed((page - 1) * 4096, 4096)(index.read_bytes()))

    assert texts(retro) == WISHES


def test_a_repair_in_the_background_is_told_at_the_next_command(sessions, index, retro):
    retro("index")
    index.write_bytes(zeroed(0, 100)(index.read_bytes()))
    retro("index", "--quiet")

    assert "set aside" in retro("messages").err
    assert "set aside" not in retro("messages").err


def test_an_index_from_a_newer_version_is_refused_and_left_alone(sessions, index, retro):
    retro("index")
    with contextlib.closing(sqlite3.connect(index)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = index.read_bytes()

    assert "newer retro" in retro("messages", expect=1).err
    assert index.read_bytes() == before


def test_a_migration_lands_whole_or_not_at_all(sessions, index, retro, monkeypatch):
    retro("index")
    for session in sessions:
        session.path.unlink()
    released = schema.MIGRATIONS

    def migrate_by(*statements):
        for module in (schema, database):
            monkeypatch.setattr(module, "MIGRATIONS", (*released, statements))

    migrate_by("CREATE TABLE later (a)", "not sql")
    retro("messages", expect=1)
    migrate_by("CREATE TABLE later (a)")

    assert texts(retro) == WISHES
    with contextlib.closing(sqlite3.connect(index)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (len(released) + 1,)
