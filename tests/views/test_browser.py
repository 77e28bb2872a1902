"""The report in a real Chromium. `visit` fails a test on any request, script error or breach of the page's policy."""

import re
import shlex

import pytest

from agent_retro.cli.main import run
from agent_retro.demo.stage import build_demo
from agent_retro.views.report import document
from tests.builders import Claude
from tests.views.story import write_story

pytestmark = pytest.mark.browser

HOSTILE = '</title></script>"><img src=x.png onerror=alert(1)>{{7*7}}`<b id=planted>`'
PHONE = {"width": 360, "height": 740}
UNFOLD = "document.querySelectorAll('details').forEach(details => details.open = true)"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's report, with some of its findings past the first page."""
    path = tmp_path_factory.mktemp("report") / "demo.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(document, "PAGE_PLACES", 4)
        assert run(["demo", "report", "--out", str(path)]) == 0
    return path


def shown(page, selector=".finding h3"):
    return page.locator(f"{selector}:visible").all_inner_texts()


def brightness(page):
    return int(
        re.search(r"\d+", page.evaluate("getComputedStyle(document.querySelector('.panel')).backgroundColor"))[0]
    )


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_search_reaches_evidence_lessons_guards_and_folded_findings(visit, demo):
    page = visit(demo)
    assert len(shown(page)) == 4

    page.get_by_role("searchbox").fill("FILE DOES NOT EXIST")
    assert ["routes.ts" in title for title in shown(page)] == [True]
    assert "items match" in page.get_by_role("status").inner_text()

    page.get_by_role("searchbox").fill("commit no-verify")
    assert [len(shown(page, kind)) for kind in (".lesson", ".guard", ".skills tbody")] == [1, 1, 0]

    page.get_by_role("searchbox").fill("nothing says this")
    assert shown(page, ".none") == ["No finding matches."]


def test_findings_are_filtered_by_status_and_by_kind(visit, demo):
    page = visit(demo)

    page.get_by_role("button", name="Missing").click()
    assert set(shown(page, ".finding .facts .pill")) == {"missing"}
    missing = len(shown(page))

    page.get_by_label("Kind").select_option("failure")
    assert ["pnpm test" in title for title in shown(page)] == [True]
    assert missing > 1 and len(shown(page, ".lesson")) == 2


def counts(page):
    return {button.split()[0]: int(button.split()[1]) for button in shown(page, ".filters button")}


def test_the_counts_follow_the_other_filters_and_the_search(visit, demo):
    page = visit(demo)
    whole = counts(page)

    page.get_by_label("Kind").select_option("failure")
    assert 0 < counts(page)["All"] == len(shown(page)) < whole["All"]
    page.get_by_label("Kind").select_option("")
    page.get_by_role("searchbox").fill("container")
    assert counts(page)["All"] == 1 == sum(counts(page).values()) - 1


def test_search_passes_over_labels_and_shows_where_it_matched(visit, demo):
    page = visit(demo)

    for label in ("evidence", "copy", "puts it away"):
        page.get_by_role("searchbox").fill(label)
        assert shown(page, "[data-item]") == []
    page.get_by_role("searchbox").fill("ＣonTainer")
    assert set(shown(page, "mark")) == {"container"}
    page.get_by_role("searchbox").fill("")
    assert page.locator("mark, .finding details[open]").count() == 0


def test_section_links_work_during_a_search_and_back_returns_to_it(visit, demo):
    page = visit(demo)
    page.get_by_role("searchbox").fill("container")

    page.get_by_role("link", name="Coverage").click()
    assert 0 < page.locator("#coverage").bounding_box()["y"] < page.viewport_size["height"]
    page.go_back()

    assert (page.get_by_role("searchbox").input_value(), len(shown(page))) == ("container", 1)


def test_after_back_the_controls_and_the_rows_agree(visit, demo):
    page = visit(demo)
    page.get_by_label("Kind").select_option("failure")
    page.get_by_role("button", name="Missing").click()
    rows = shown(page)

    page.goto("about:blank")
    page.go_back()

    assert (page.get_by_label("Kind").input_value(), shown(page)) == ("failure", rows)
    assert shown(page, ".filters [aria-pressed=true]")[0].startswith("Missing")


def test_the_skills_sort_by_any_column(visit, retro, project, home):
    for day, name in enumerate(["lint"] * 2 + ["ship"] * 10 + ["audit"]):
        Claude(project, day=day).slash(name, "").shell("ls").agent("Done.").save()
    retro("report", "--out", home / "report.html")
    page = visit(home / "report.html")

    orders = []
    for column in ("Runs", "Runs", "Skill"):
        page.locator(".skills").get_by_role("button", name=column).click()
        orders.append(" ".join(shown(page, ".skills .own")))

    assert orders == ["ship lint audit", "audit lint ship", "audit lint ship"]


def test_every_command_that_it_offers_runs_as_it_stands(visit, retro, tmp_path, monkeypatch):
    demo = build_demo(tmp_path / "old laptop")
    monkeypatch.chdir(demo.project)
    retro("report", "--from", demo.home, "--out", tmp_path / "report.html")

    codes = visit(tmp_path / "report.html").locator("code").all_text_contents()
    commands = [shlex.split(code)[1:] for code in dict.fromkeys(codes) if code.startswith("retro ")]
    commands = [command for command in commands if "--judge" not in command]  # that would start a model

    assert len(commands) > 10
    for command in sorted(commands, key=lambda words: words[0] == "dismiss"):
        assert "No session is read here" not in retro(*command).err


def test_the_keyboard_alone_will_do(visit, demo):
    page = visit(demo, permissions=["clipboard-read", "clipboard-write"])
    press = page.keyboard.press

    for key in ("Tab", "Enter"):  # the link that skips the bar
        press(key)
    for _ in range(page.locator(".filters :is(button, select)").count() + 1):
        press("Tab")
    press("Enter")
    assert re.fullmatch(r"retro demo review f-\w+", page.evaluate("navigator.clipboard.readText()"))

    for key in ("Tab", "Enter"):
        press(key)
    assert shown(page, ".finding .steps [aria-current]")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"

    page.keyboard.type("/container")
    assert len(shown(page)) == 1
    press("Escape")
    assert len(shown(page)) == 4


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(visit, demo, scheme):
    page = visit(demo, color_scheme=scheme)
    assert (brightness(page) < 128) == (scheme == "dark")

    page.get_by_role("button", name="Dark theme").click()
    assert (brightness(page) < 128) == (scheme == "light")


def test_it_fits_a_phone_with_everything_unfolded(visit, demo):
    page = visit(demo, viewport=PHONE)
    page.evaluate(UNFOLD)

    assert overflow(page) == 0
    assert page.locator(".columns svg").first.bounding_box()["width"] > 200


def test_it_prints_light_and_whole_without_its_controls(visit, demo):
    page = visit(demo, color_scheme="dark")
    page.evaluate("addEventListener('beforeprint', () => window.printed = document.querySelector('.more').open)")

    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate("[window.printed, document.querySelector('.more').open]") == [True, False]
    page.emulate_media(media="print")
    assert brightness(page) > 128
    assert shown(page, ":is(button:not(th button), input, nav)") == []


def test_it_reads_whole_without_javascript(visit, demo):
    page = visit(demo, java_script_enabled=False)

    page.get_by_text(re.compile(r"\d more finding")).click()
    page.locator(".finding summary").last.click()

    assert len(shown(page)) == page.locator(".finding").count() > 4
    assert "npm error" in shown(page, ".steps")[0]
    assert page.locator(".spark rect:visible").count() > 20
    assert shown(page, ":is(button, input, select)") == []


def test_hostile_text_stays_text(visit, retro, project, home):
    write_story(project, HOSTILE, f"Error: Missing environment variable {HOSTILE} \u202e{'x' * 400}")
    retro("report", "--out", home / "report.html")

    page = visit(home / "report.html", viewport=PHONE)
    page.evaluate(UNFOLD)
    page.get_by_role("searchbox").fill(HOSTILE[:30])

    assert page.locator("img, #planted").count() == 0 and page.locator("script").count() == 1
    for part in (".finding", ".lesson", ".guard"):
        assert "<img src=x.png onerror=alert(1)>{{7*7}}" in "".join(shown(page, part))
    assert "\u202e" not in page.content()
    assert overflow(page) == 0


def test_markup_that_got_through_could_still_do_nothing(visit, demo, home):
    planted = "<script>window.ran = true</script><img src='x.png' onerror='window.ran = true'></main>"
    (home / "changed.html").write_text(demo.read_text(encoding="utf-8").replace("</main>", planted), encoding="utf-8")

    page = visit(home / "changed.html")

    assert page.evaluate("window.ran") is None
    assert any("x.png" in told and "Content Security Policy" in told for told in visit.mishaps)
    visit.mishaps.clear()
