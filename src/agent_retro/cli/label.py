from __future__ import annotations

import re
import typing

import click
import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.signals.pushback import Kind, Reaction
from agent_retro.signals.pushback.teaching import Label, load_labels, save_label
from agent_retro.views.output import echo, print_json, styled
from agent_retro.views.steps import citation
from agent_retro.views.suggestions import suggesting

_KINDS = {kind.replace(" ", "-"): kind for kind in typing.get_args(Kind) if kind}


@click.command()
@click.argument("cited", metavar="[SESSION:STEP]", required=False)
@click.option("--pushback/--not-pushback", default=None, help="It corrects the agent or reports a failure, or not.")
@click.option("--durable/--not-durable", default=None, help="It states a lasting rule or preference, or not.")
@click.option("--kind", type=click.Choice(list(_KINDS)), help="It is pushback of this kind.")
@click.option("--clear", is_flag=True, help="Leave the message to the detector again.")
@json_option
@reads_history(required=False)
def command(
    history: History,
    cited: str | None,
    pushback: bool | None,
    durable: bool | None,
    kind: str | None,
    clear: bool,
    as_json: bool,
) -> None:
    """Tell retro that a message was, or was not, pushback. Without a message, list your labels.

    A label overrules the detector for that message in every finding and count. `retro messages` shows the citations.

    \b
    Examples:
      retro label 3f9a21c0:42 --not-pushback
      retro label 3f9a21c0:57 --kind prohibition --durable
    """
    says_something = pushback is not None or durable is not None or kind is not None
    if not cited:
        if says_something or clear:
            raise click.UsageError("Name the message as SESSION:STEP. `retro messages` lists them.")
        _show(history, _labelled(history), as_json)
        return
    if says_something == clear:
        raise click.UsageError("Give either what the message was, such as --pushback or --not-durable, or --clear.")
    if kind and pushback is False:
        raise click.UsageError("--kind says that it was pushback, and --not-pushback that it was not.")
    session, message = _message(history, cited)
    label = Label() if clear else load_labels().sessions.get(session.id, {}).get(message.number, Label())
    if kind:
        label = msgspec.structs.replace(label, pushback=True, kind=_KINDS[kind])
    elif pushback is not None:
        label = msgspec.structs.replace(label, pushback=pushback, kind=label.kind if pushback else None)
    if durable is not None:
        label = msgspec.structs.replace(label, durable=durable)
    save_label(session.id, message.number, label)
    history.reanalyse(session)
    _show(history, [(session, message)], as_json)


def _message(history: History, cited: str) -> tuple[Session, Step]:
    parts = re.fullmatch(r"(.+):([0-9]{1,15})", cited)
    if not parts:
        raise click.UsageError(f"{cited!r} is not SESSION:STEP, such as 3f9a21c0:42.")
    session = history.session(parts[1])
    if history.database.unsaved:
        raise RetroError(f"The label was not saved: {history.database.unsaved}.")
    if session.expired or session.partial:
        raise RetroError(f"Session {session.short} cannot be labelled, because its whole text is not stored.")
    step = history.step(session, int(parts[2]))
    if step is None or step.kind != "person":
        raise RetroError(f"{cited} is not a person's message. `retro messages --session {session.short}` lists those.")
    return session, step


def _labelled(history: History) -> list[tuple[Session, Step]]:
    labels = load_labels().sessions
    return [(session, step) for session, step in history.messages() if step.number in labels.get(session.id, {})]


def _show(history: History, messages: list[tuple[Session, Step]], as_json: bool) -> None:
    rows = [
        (session, step, reaction)
        for session, step in messages
        for _, reaction in history.signals(Reaction, session)
        if reaction.step == step.number
    ]
    if as_json:
        print_json({"labels": [_label_json(*row) for row in rows]})
        return
    for session, step, reaction in rows:
        verdict = f"pushback ({reaction.kind})" if reaction.pushback else "not pushback"
        verdict += ", durable" * reaction.durable + ", by the detector" * (not reaction.labelled)
        echo(f"{styled(citation(session, step.number), 'faint')}  {verdict}: {one_line(step.text, 100)}")
    if not rows:
        echo(suggesting("No labels here. Add one with `retro label SESSION:STEP --pushback`."))


def _label_json(session: Session, step: Step, reaction: Reaction) -> dict[str, object]:
    return {
        "session": session.id,
        "step": step.number,
        "text": step.text,
        "pushback": reaction.pushback,
        "kind": reaction.kind or None,
        "durable": reaction.durable,
        "labelled": reaction.labelled,
    }
