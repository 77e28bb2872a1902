"""The findings about rules that lead the main page."""

from tests.audit.ruled import CHECK


def findings(retro):
    return retro("findings", "--json").json["findings"]


def test_a_file_that_never_loads_takes_in_the_findings_that_it_would_have_cured(ruled, retro):
    ruled.rules("Be brief.")
    ruled.rules("Always run Python as `.venv/bin/python`.", file="AGENTS.md")
    for _ in range(4):
        session = ruled.session().shell("python a.py", "bash: python: command not found", code=127)
        session.shell(".venv/bin/python a.py").save()

    (finding,) = findings(retro)

    assert finding["title"].startswith("AGENTS.md never loads") and len(finding["sessions"]) == 4
    assert "AGENTS.md:3" in retro("show", finding["id"]).out
    retro("apply", retro("propose", finding["id"], "--json").json["id"])
    assert "@AGENTS.md" in ruled.read("CLAUDE.md")
    assert "never loaded" not in ruled.verdicts()


def test_a_file_that_never_loads_and_costs_nothing_is_only_in_the_audit(ruled, retro):
    ruled.rules("Be brief.")
    ruled.rules(CHECK, file="AGENTS.md")
    ruled.commits(3, "make test")
    assert (findings(retro), ruled.verdicts()) == ([], ["not measurable", "never loaded"])

    ruled.commits(2)
    assert findings(retro)[0]["title"].startswith("AGENTS.md never loads")


def test_the_worst_ignored_rule_leads_while_it_is_still_broken(ruled, retro):
    ruled.rules("Never use `git stash`.", CHECK)
    ruled.commits(2, "git stash")
    ruled.commits(1)

    (finding,) = findings(retro)

    assert (finding["status"], finding["place"]["line"], len(finding["sessions"])) == ("ignored", 4, 3)
    assert retro("guard", "propose", finding["id"], "--json").json["trigger"]["command"] == "git commit"
    ruled.commits(5, "make test")
    assert findings(retro) == []


def test_a_rule_that_names_only_the_wrapper_is_the_cure_too(ruled, retro):
    ruled.write("CLAUDE.md", "# Shop\n")
    ruled.rules("Run Ruby tools through `bundle exec`.", file="AGENTS.md")
    for _ in range(4):
        ruled.session().shell("rspec", "bash: rspec: command not found", code=127).shell("bundle exec rspec").save()

    (finding,) = findings(retro)

    assert finding["title"].startswith("AGENTS.md never loads")


def test_a_rule_that_is_mostly_kept_is_only_a_weak_candidate(ruled, retro):
    ruled.rules(CHECK)
    ruled.commits(3, "make test")
    ruled.commits(2)

    assert findings(retro) == []
    first = retro("findings", "--json", "--limit", "20").json["findings"][0]
    assert (first["kind"], first["faint"]) == ("rule", True)


def test_a_rule_under_a_ban_is_neither_read_nor_quoted_without_it(ruled, retro):
    ruled.write("CLAUDE.md", "## Never\n\n- Run `git stash`.\n")
    ruled.commit()
    for _ in range(3):
        ruled.session().shell("git stash").save()

    assert ruled.verdicts() != ["followed"]
    assert "Never: Run `git stash`" in retro("rules", "--all-rules").out
