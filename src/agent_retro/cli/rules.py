from __future__ import annotations

from functools import partial

import click

from agent_retro.cli.groups import ListsByDefault
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.retrospective.rules import find_rule, follow_rules
from agent_retro.views.output import print_result
from agent_retro.views.rules import audit_json, audit_lines, check_lines, rule_json, rule_lines


class _Rules(ListsByDefault):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """--check reads no history, so it is a command of its own."""
        checking = "--check" in args and "--help" not in args
        return super().parse_args(ctx, ["check", *["--json"] * ("--json" in args)] if checking else args)


@click.group(cls=_Rules)
def command() -> None:
    """Which lines of your instruction files are followed, ignored, stale or never loaded.

    \b
    Examples:
      retro rules
      retro rules --all-rules
      retro rules --check
      retro rules fix CLAUDE.md:12
    """


@command.command("list")
@click.option("--all-rules", is_flag=True, help="Every rule, not only those that need attention.")
@json_option
@reads_history(required=False)
def list_(history: History, all_rules: bool, as_json: bool) -> None:
    """What each agent loads, and the rules that need attention (the default).

    \b
    Example:
      retro rules list --agent codex
    """
    from agent_retro.audit.topic import open_questions

    audit = follow_rules(history)
    questions = 0 if as_json else len(open_questions(history))
    print_result(as_json, audit_json(audit), *audit_lines(history, audit, questions, everything=all_rules))


@command.command()
@json_option
def check(as_json: bool) -> int:
    """Exit 1 if a rule is stale, or no supported agent loads it. Reads no history; the same as `retro rules --check`.

    \b
    Example:
      retro rules --check
    """
    from agent_retro.audit.auditing import audit_files
    from agent_retro.base.projects import find_project
    from agent_retro.instructions.loading import load_instructions

    audit = audit_files(load_instructions(find_project(".", remember=False)))
    print_result(as_json, audit_json(audit), *check_lines(audit))
    return int(bool(audit.in_need))


@command.command()
@click.argument("name", metavar="FILE:LINE|ID")
@json_option
@reads_history(required=False)
def show(history: History, name: str, as_json: bool) -> None:
    """One rule, with its trigger and its evidence.

    \b
    Example:
      retro rules show CLAUDE.md:12
    """
    rule = find_rule(follow_rules(history), name)
    print_result(as_json, rule_json(rule), *rule_lines(history, [rule], detailed=True))


@command.command("fix")
@click.argument("names", metavar="[FILE:LINE|ID]...", nargs=-1)
@json_option
@reads_history(required=False)
def fix_(history: History, names: tuple[str, ...], as_json: bool) -> None:
    """Propose the fix for a rule, or for all that need one. Each waits for its own approval.

    \b
    Example:
      retro rules fix CLAUDE.md:12
    """
    from agent_retro.cli.drafts import shown_draft
    from agent_retro.retrospective.fixes import fix

    audit, fixes, texts = follow_rules(history), [], []
    for rule in [find_rule(audit, name) for name in names] or [rules[0] for rules in audit.in_need]:
        fields, lines = shown_draft(history, partial(fix, history, rule), alone=len(names) == 1)
        fixes.append({"rule": rule_json(rule), **fields})
        texts.append("\n".join([f"{rule.place}: {rule.verdict}. {rule.fix or 'It needs no fix.'}", *lines]))
    print_result(as_json, {"fixes": fixes}, "\n\n".join(texts) or "No rule needs a fix.")
