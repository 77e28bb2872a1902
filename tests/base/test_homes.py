import pytest

from agent_retro.base.homes import home_masker, without_homes

HOME = "/Users/first.surname"


@pytest.mark.parametrize(
    "text",
    [
        f"{HOME}/.claude/projects/-Users-first-surname-work-shop/memory",
        "/private/tmp/claude-501/-Users-first-surname-work-shop/tasks",
        "~/.cursor/projects/Users-first-surname-work-shop",
        "sessions/--home-first.surname-shop--/a.jsonl",
        "C--Users-first-surname-shop and -mnt-c-Users-first-surname",
        "file:%2FUsers%2Ffirst.surname%2Fa.txt",
        "drwxr-xr-x 3 first.surname staff 96",
        "first_surname@laptop % ls /tmp/pytest-of-first.surname",
        "…st.surname/notes.md",
        "…rname-work-shop/tasks/b1.output",
        "see /Users/first.surna…",
    ],
)
def test_no_part_of_an_accounts_name_stays(text):
    masked = home_masker([f"{HOME}/work/shop"])(text)

    assert not [part for part in ("first", "surn", "rname") if part in masked], masked


def test_a_surname_goes_where_a_path_was_split_at_its_space():
    assert home_masker(["C:/Users/Jo Roe/shop"])(r"Agents look for Roe\notes.md") == r"Agents look for ~\notes.md"


def test_a_home_in_wsl_is_masked_as_windows_spells_it():
    assert "roe" not in without_homes(r"\\wsl.localhost\Ubuntu\home\roe\a.md", "~")


@pytest.mark.parametrize("path", ["/Users/jo.roe/notes/a.md", "/tmp/claude-501/-Users-jo-roe-shop/notes/a.md"])
def test_a_strangers_name_goes_wherever_a_path_is_cut(path):
    cuts = [f"…{path[start:]}" for start in range(len(path))] + [f"{path[:end]}…" for end in range(len(path))]

    assert not [cut for cut in cuts if "roe" in without_homes(cut, "~")]


def test_a_home_that_looks_like_none_is_masked_wherever_a_cut_falls(monkeypatch):
    home = "/net/fs7/people/jroe"
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, home)
    mask = home_masker([])

    assert {mask(f"see {home[:end]}…") for end in range(len("/net/f"), len(home) + 1)} == {"see ~…"}
    assert {mask(f"…{home[start:]}/notes") for start in range(len(home) - 1)} == {"…~/notes"}
    assert mask("-net-fs7-people-jroe-shop/memory") == "~/memory"


@pytest.mark.parametrize(
    "text", ["src/pages/home/index.ts", "go-home-page.css", "useradd --home-dir x", "mark it as done", "ls /tmp"]
)
def test_what_names_nobody_stays(text):
    assert home_masker(["/home/mark/shop"])(text) == text
