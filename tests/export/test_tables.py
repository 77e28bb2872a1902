"""The tables, as real DuckDB reads them."""

import re
from pathlib import Path

import duckdb
import pytest

from agent_retro.export.tables import COLUMNS
from tests.builders import Claude, Codex

GUIDE = (Path(__file__).parents[2] / "docs/teams.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def history(project):
    for day, agent in ((0, Claude), (3, Claude), (31, Codex)):
        session = agent(project, day=day).person("Rework the spring prices")
        session.shell("pytest", "sh: pytest: command not found", code=127).shell("uv run pytest", "4 passed")
        session.agent("Done.", tokens=50).save()


def rows(query):
    with duckdb.connect() as connection:
        return connection.sql(query).fetchall()


def test_the_tables_answer_queries_and_so_does_the_guides(retro):
    retro("export", "--format", "parquet", "--all-projects", "--out", "tables")
    retro("export", "--format", "jsonl", "--out", "tables-as-text")

    (failures,) = map(rows, re.findall(r"```sql\n(.*?)```", GUIDE, re.DOTALL))
    spent = rows(
        "SELECT project, month, agent, sum(output_tokens), sum(tool_errors) / sum(tool_calls) "
        "FROM read_parquet('tables/sessions/**/*.parquet', hive_partitioning = true) GROUP BY ALL ORDER BY ALL"
    )
    pushback = rows(
        "SELECT month, avg(coalesce((fields ->> 'pushback')::BOOLEAN, false)::INTEGER) "
        "FROM read_json('tables-as-text/signals/**/*.jsonl', hive_partitioning = true) "
        "WHERE kind = 'Reaction' GROUP BY ALL ORDER BY ALL"
    )

    assert spent == [("shop", "2026-03", "claude", 140, 0.5), ("shop", "2026-04", "codex", 50, 0.5)]
    assert [("pytest" in signature, sessions) for signature, sessions in failures] == [(True, 3)]
    assert pushback == [("2026-03", 0), ("2026-04", 0)]


@pytest.mark.parametrize("table", COLUMNS)
def test_both_formats_hold_the_documented_columns_and_a_second_export_adds_no_rows(retro, table):
    for _ in range(2):
        counts = [
            retro("export", "--format", kind, "--out", "out", "--json").json["rows"] for kind in ("parquet", "jsonl")
        ]
    (documented,) = re.findall(rf"^\| `{table}` \|(.*)", GUIDE, re.MULTILINE)

    for kind, counted in zip(("parquet", "jsonl"), counts, strict=True):
        source = f"'out/{table}/**/*.{kind}'"
        assert {row[0] for row in rows(f"DESCRIBE FROM {source}")} == {*COLUMNS[table], "version", "project", "month"}
        assert rows(f"SELECT count(*) FROM {source}") == [(counted[table],)] != [(0,)]
    assert set(re.findall(r"`(\w+)`", documented)) == set(COLUMNS[table])


def test_steps_have_their_text_only_when_asked(retro):
    query = "SELECT DISTINCT text FROM 'out/steps/**/*.parquet' WHERE kind = 'person'"
    retro("export", "--format", "parquet", "--out", "out")
    assert rows(query) == [(None,)]

    retro("export", "--format", "parquet", "--out", "out", "--full")

    assert rows(query) == [("Rework the spring prices",)]


def test_a_finding_that_recurs_in_a_later_month_stands_there_alone(project, retro):
    retro("export", "--format", "jsonl", "--out", "tables")
    later = Claude(project, day=62).person("Rework the summer prices")
    later.shell("pytest", "sh: pytest: command not found", code=127).shell("uv run pytest", "4 passed").save()

    retro("export", "--format", "jsonl", "--out", "tables")

    assert [path.parent.name for path in Path("tables/findings").rglob("*.jsonl")] == ["month=2026-05"]


@pytest.mark.parametrize("file_format", ["bundle", "jsonl"])
def test_a_pattern_also_covers_the_folder_that_a_step_ran_in(project, home, retro, file_format):
    (home / "retro").mkdir()
    (home / "retro/settings.toml").write_text("[privacy]\npatterns = ['ACME-\\d+']\n")
    session = Claude(project / "customers/ACME-4938", day=5).person("Send the invoice")
    session.call("Read", {"file_path": "invoice.md"}).save()
    (home / "out").mkdir()

    retro("export", "--full", "--format", file_format, "--out", home / "out")

    written = "".join(path.read_text() for path in (home / "out").rglob("*.jsonl"))
    assert "customers/[redacted:custom]" in written and "ACME" not in written
