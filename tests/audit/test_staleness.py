"""Rules that name what is gone, and files that never load. Neither needs a history."""

import json

import pytest

FILES = ("src/cart.py", "src/tax/rates.py", "docs/setup.md")


def test_a_renamed_path_is_corrected_on_approval(ruled, retro):
    ruled.rules("Totals are in `src/cart.py`, see [this](docs/setup.md).", "Rates are in `src/tax/`.", files=FILES)
    ruled.git("mv", "src/cart.py", "src/basket.py")
    ruled.git("mv", "src/tax", "src/vat")
    ruled.commit()
    assert ruled.verdicts() == ["stale", "stale"]

    for drafted in retro("rules", "fix", "--json").json["fixes"]:
        retro("apply", drafted["proposal"]["id"])

    assert "- Totals are in `src/basket.py`, see [this](docs/setup.md).\n- Rates are in `src/vat/`." in ruled.read(
        "CLAUDE.md"
    )
    assert "stale" not in ruled.verdicts()


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("Totals are in `src/sums.py`.", ""),
        ("Read `src/cart.py`, `src/sums.py` first.", "- Read `src/cart.py` first.\n"),
        ("Round totals (as `src/sums.py` does) last.", "- Round totals last.\n"),
        ("Prices are cents. See `src/sums.py` for more.", "- Prices are cents.\n"),
    ],
)
def test_what_has_no_new_name_is_taken_out_and_no_more(ruled, retro, rule, left):
    ruled.rules("Be brief.", rule, files=FILES)

    retro("apply", ruled.fix("CLAUDE.md:4")["proposal"]["id"])

    assert ruled.read("CLAUDE.md") == f"# Shop\n\n- Be brief.\n{left}"


@pytest.mark.parametrize(
    "rule",
    [
        "Rates are in `tax/rates.py`.",
        "Name modules after their subject, e.g. `src/orders.py`.",
        "Create `src/plugin.py` for a new plugin.",
        "Never add `src/utils.py`.",
        "The bundle is `dist/shop.js`.",
        "Settings are in `src/secrets.py`.",
        "Tests are in `src/<name>_test.py` and `src/*.spec.py`.",
        "See https://example.com/src/gone.py and `requests/adapters.py`.",
        "It handles input/output in Node.js.",
        "Totals were moved out of `src/sums.py`.",
        "Totals are in `src/sums.py`. <!-- retro: keep -->",
    ],
)
def test_examples_products_and_ignored_files_are_not_stale(ruled, rule):
    ruled.write(".gitignore", "secrets.py\n")
    ruled.rules(rule, files=FILES)

    assert ruled.verdicts() == ["not measurable"]


def test_an_absolute_path_on_somebodys_machine_is_held_against_this_checkout(ruled):
    ruled.rules("Read /Users/x/code/shop/tax/rates.py first.", "Read /Users/x/code/shop/src/cart.py.", files=FILES)

    moved, there = ruled.audit()

    assert (list(moved["renamed"].values()), there["verdict"]) == (["src/tax/rates.py"], "not measurable")


def test_a_task_that_no_file_defines_is_stale(ruled):
    ruled.write("web/package.json", json.dumps({"scripts": {"lint": "eslint ."}}))
    ruled.write("Makefile", "test: deps\n\tpytest\n")
    ruled.rules("`npm run lint`", "`npm run style`", "`make test`", "`make docs`", "`pnpm install`")
    assert [verdict == "stale" for verdict in ruled.verdicts()] == [False, True, False, True, False]

    ruled.write("Makefile", "include more.mk\ntest:\n\tpytest\n")
    assert ruled.verdicts()[3] != "stale"


def test_check_fails_on_the_stale_and_on_what_no_agent_loads(ruled, retro, project):
    ruled.rules("Totals are in `src/cart.py`.", files=FILES)
    ruled.rules("Prices are cents.", file="AGENTS.md")
    ruled.commits(2)
    assert "none is stale" in retro("rules", "--check").out

    ruled.git("rm", "src/cart.py")
    ruled.write(".claude/claude.md", "- Dates are UTC.\n")

    said = retro("rules", "--check", expect=1).out
    assert "CLAUDE.md:3: stale" in said and ".claude/claude.md:1: never loaded" in said and "AGENTS" not in said
    assert "stale" in retro("rules").out


def test_a_dismissed_rule_keeps_its_verdict_and_leaves_the_screen(ruled, retro):
    ruled.rules("Totals are in `src/sums.py`.", files=FILES)

    retro("dismiss", ruled.audit()[0]["id"])

    assert ruled.verdicts() == ["stale"]
    assert "No rule needs attention" in retro("rules").out
    retro("dismiss", "--restore", ruled.audit()[0]["id"])
    assert "Remove only what it says about `" in retro("rules").out


def test_without_instructions_or_with_a_wrong_name_it_says_so(ruled, retro):
    assert "no rules to audit" in retro("rules").out
    assert "CLAUDE.md:9 is no rule" in retro("rules", "show", "CLAUDE.md:9", expect=1).err


def test_an_import_of_a_file_that_is_gone_is_stale(ruled):
    ruled.rules("@docs/setup.md", "@guide.md", "Ask @dana. See [the site](docs/start).", files=FILES)

    assert [verdict == "stale" for verdict in ruled.verdicts()[:3]] == [False, True, False]
