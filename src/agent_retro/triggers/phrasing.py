"""The triggers that a sentence states in so many words. Whatever takes any reading is left to the judge."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from agent_retro.language.clauses import clauses, is_negated
from agent_retro.shell import CHECKS, LOOKING, Command, parse
from agent_retro.shell.programs import TASK_RUNNERS
from agent_retro.triggers.commands import runs
from agent_retro.triggers.tasks import NODE_RUNNERS

SPAN = re.compile(r"`([^`\n]+)`")
HEDGE = re.compile(
    r"^\W*for\b|\b(?:if|when\w*|unless|except\w*|only|until|while|optional\w*|consider|skip|no need|for \w+ing"
    r"|wenn|falls|außer|si|se|quando|cuando|если)\b|場合|とき|如果|除非|경우",
    re.I,
)
_BEFORE = r"\b(?:before|prior to|vor|bevor|avant|antes|prima|przed|перед)\b[^.;:`]{0,24}?"
_OCCASIONS = {
    command: re.compile(
        rf"(?:{_BEFORE}|^pre-(?!\w+ (?:hook|run)))(?:{verb})|(?:{verb})\w*\s?(?:する|の|之|하기)?\s?[前전]"
        rf"|(?:\bnever|\bnot|n['’]t) (?:{verb})\b.{{0,24}}\bwithout\b",
        re.I,
    )
    for command, verb in (
        ("git commit", "commit|коммит|コミット|提交|커밋"),
        ("git push", "push|пуш|プッシュ|推送|푸시"),
        ("gh pr create", r"\bPRs?\b|pull request"),
    )
}
_BY_ITSELF = re.compile(r"\b(?:hooks?|automatically|runs|husky|lefthook)\b|自動|自动|자동", re.I)
_OR = re.compile(r"\b(?:or|oder|ou|o|или)\b|または|或|/")
# All that a plain ban holds besides the thing itself.
_FILLER = re.compile(
    r"\b(?:never|not?|don['’]?t|do|avoid|instead of|rather than|forbidden|banned|must|should|you|we|please|is|are|be"
    r"|ever|use[ds]?|using|run|running|call|execute|invoke|pass|directly|yourself|here|bare|plain|raw|deprecated|the"
    r"|commands?|in this (?:repo\w*|project|codebase)|nunca|não|ne|pas|jamais|nicht|nie|niemals|kein\w*|никогда|не"
    r"|usar?|utili[sz]\w+|verwenden?|benutzen?|использ\w+|directamente|diretamente)\b"
    r"|使わない|使用|実行|しない|禁止|ください|こと|直接|絶対に?|[はをで]|不要|不得|严禁|运行|执行|[用请別别勿]|사용|실행|하지|마세요|금지"
    r"|말 것|절대|[을를은는]",
    re.I,
)
_EDITING = re.compile(
    r"\b(?:(?:hand-)?edit\w*|modif\w+|change|touch|by hand|manually|files?|anything|in|under|generated|bearbeiten"
    r"|ändern|редактир\w+|manualmente)\b|編集|変更|手動|编辑|修改|手动|수정|편집",
    re.I,
)
_EDIT_VERB = re.compile(r"edit|modif|change|touch|bearbeit|ändern|редактир|編集|変更|编辑|修改|수정|편집", re.I)
_PATH = re.compile(r"(?:[\w.*-]+/)+[\w.*-]*|[\w*-]*(?:\.\w+)+")
_NAME_IN_CODE = re.compile(r"[@\w][\w.:/@!-]{4,}(?:\(\))?")
_BARE = re.compile(
    rf"{SPAN.pattern}|(?<![\w./-])((?:npm|pnpm|yarn|bun|pip|uv|poetry|conda)(?: (?:install|add))?|git stash)(?![\w/-])"
)
_ONE_WORD = frozenset({*TASK_RUNNERS, "pip", "pip3", "uv", "poetry", "conda", "npx", "sudo", "python", "python3"})
_INSTALLERS = (NODE_RUNNERS, ("pip", "pip3", "uv", "poetry"))
_COMMIT_TYPES = ("feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert")
_PROSE_FILES = {"edit": ["*.md", "*.mdx"]}


class Check(msgspec.Struct):
    """`plain` is believed; what breaks a `guess` has to be confirmed; a `listed` command is kept by running it."""

    trigger: dict[str, Any]
    kind: Literal["plain", "guess", "listed"] = "plain"


def commands_in(span: str, *, surely: bool = False) -> list[Command]:
    """Up to its first placeholder. Unless it `surely` is a command line, only a known program makes it one."""
    text = re.sub(r"\s(?:[<\[{]\S|\.\.\.|…).*", "", span.strip().removeprefix("$ "))
    parsed = [command for command in parse(text) if re.fullmatch(r"\w[\w.+-]*", command.program)]
    if surely:
        return parsed
    if " " not in text:
        return [run for run in parsed if run.program in _ONE_WORD or (run.purpose in CHECKS and run.program != "build")]
    return [run for run in parsed if run.purpose or run.subcommand or run.wrappers]


def as_written(command: Command) -> str:
    return shlex.join([*" ".join(command.wrappers).split(), command.path, *command.words])


def occasion_in(text: str) -> str:
    """The command that the text makes wait for some checks, if it does so always."""
    prose = SPAN.sub("…", text)
    if HEDGE.search(prose) or _BY_ITSELF.search(prose):
        return ""
    return next((command for command, said in _OCCASIONS.items() if said.search(prose)), "")


def checks_in(text: str) -> list[list[Command]]:
    """The checks that a sentence asks for. Each is met by any one command of its list."""
    groups: list[list[Command]] = []
    for clause in clauses(_tidied(text)):
        if clause.negated and not re.search(r"\bwithout\b[^`]*`", clause.text):
            continue
        named = [run for span in SPAN.findall(clause.text) for run in commands_in(span) if run.purpose in CHECKS]
        either = any(map(_OR.search, SPAN.split(clause.text)[2:-1:2])) or (groups and _OR.match(clause.text))
        if either and named:
            groups.append([*(groups.pop() if groups and _OR.match(clause.text) else []), *named])
        else:
            groups += [[command] for command in named]
    return groups


def bans_in(text: str) -> Iterator[Check]:
    """Commands, files and names that the text forbids, each with what it names in their place."""
    parts = clauses(_tidied(text))
    wanted = [span for part in parts if not part.negated for span in SPAN.findall(part.text)]
    sure = not HEDGE.search(SPAN.sub("…", text))
    found = False
    for part in parts:
        before, *pieces, after = SPAN.split(part.text) if SPAN.search(part.text) else ("", "")
        if not part.negated or not pieces or any(_OR.sub("", joint).strip() for joint in pieces[1::2]):
            continue
        spans, rest = pieces[::2], _FILLER.sub("", f"{before} {after}")
        if _EDIT_VERB.search(rest) and _is_blank(_EDITING.sub("", rest)) and all(map(_PATH.fullmatch, spans)):
            yield Check({"edit": [_glob(span) for span in spans]}, "plain" if sure else "guess")
        elif _is_blank(rest) and (trigger := _command_ban(spans, wanted)):
            found = True
            yield Check(trigger, "plain" if sure else "guess")
        elif _is_blank(rest) and (trigger := _name_ban(spans, _advised(part.sentence))):
            yield Check(trigger, "guess")
    if not found and sure and (trigger := _sole_installer(parts[0].text if parts else "")):
        yield Check(trigger)


def message_rules_in(text: str) -> Iterator[Check]:
    """Conventional Commits, and a ban on the trailer that agents add by default."""
    for part in clauses(text):
        if not part.negated and re.search(r"(?i)conventional[ -]commit", part.text):
            openings = [kind + sign for kind in _COMMIT_TYPES for sign in (":", "(", "!:")]
            yield Check({"command": "git commit -m", "unless": {"input": [*openings, "Merge ", "Revert "]}}, "guess")
            return
        if part.negated and re.search(r"(?i)\b(?:add|include|use|no)\b.*co-authored-by", part.text):
            trigger = {"command": "git commit", "input": ["Co-Authored-By:", "Co-authored-by:"]}
            yield Check(trigger, "guess" if HEDGE.search(part.sentence) else "plain")
            return


def _tidied(text: str) -> str:
    """So that a list stays in one clause, and what is rejected gets a clause of its own."""
    text = _BARE.sub(lambda found: f"`{found[1] or found[2]}`", text.replace("**", "", 8 * ("**/" not in text)))
    text = re.sub(r"((?:`[^`]+`, )+)or (?=`)", lambda found: found[1].replace("`, ", "` or "), text)
    text = re.sub(r"(?i)(\bprefer\b.*?) (?:over|to) (?=(?:\w+ )?`)", r"\1 instead of ", text)
    return re.sub(r"(?i)` (?:and )?(?=not\b|never\b)", "`, ", text)


def _is_blank(text: str) -> bool:
    return not any(map(str.isalpha, text))


def _glob(path: str) -> str:
    if "/" not in path:
        return f"**/{path}"
    return path if path.endswith(("/", "*")) or "." in path.rpartition("/")[2] else f"{path}/"


def _command_ban(spans: list[str], wanted: list[str]) -> dict[str, Any] | None:
    if spans == ["--no-verify"]:
        return {"command": "git --no-verify", "chance": {"command": ["git commit", "git push"]}}
    lines = [commands_in(span) for span in spans]
    if not all(len(line) == 1 and line[0].purpose not in LOOKING - {"search"} for line in lines):
        return None
    banned = [line[0] for line in lines]
    trigger: dict[str, Any] = {"command": [as_written(command) for command in banned]}
    others = (command for span in wanted for command in commands_in(span))
    right = [
        as_written(other._replace(words=(*other.subcommand, *other.flags, *other.script.split()))) for other in others
    ]
    # The right way may hold the wrong one, as `uv run pytest` holds `pytest`.
    if apart := [way for way in right if not any(runs(parse(way), [command], 0) for command in banned)]:
        return {**trigger, "unless": {"command": apart}, "chance": {"command": right}}
    if purposes := sorted({command.purpose for command in banned} & {*CHECKS, "install", "deploy"}):
        return {**trigger, "chance": {"purpose": purposes}}
    if all(command.subcommand and not command.flags and not command.arguments for command in banned):
        return {**trigger, "chance": {"command": sorted({command.program for command in banned})}}
    return trigger


def _advised(sentence: str) -> list[str]:
    return re.findall(r"(?i)(?:^\W*|[,;:→] |always )(?:use|prefer) `([^`]+)`", sentence)


def _name_ban(spans: list[str], wanted: list[str]) -> dict[str, Any] | None:
    right, wrong = (
        [name.removesuffix(")") for name in names if _NAME_IN_CODE.fullmatch(name)] for names in (wanted, spans)
    )
    if not right or len(wrong) < len(spans) or any(old in new for old in wrong for new in right):
        return None
    return {"added": wrong, "unless": _PROSE_FILES, "chance": {"added": right, "unless": _PROSE_FILES}}


def _sole_installer(clause: str) -> dict[str, Any] | None:
    """ "Use pnpm" rules out the other package managers of its language."""
    said = re.fullmatch(
        r"(?i)\W*(?:always |we |this \w+ )?uses? `(\w+)`"
        r"(?: (?:as|for|to) (?:the |all )?(?:package|dependenc|install)[\w ]*)?\W*",
        clause,
    )
    group = next((group for group in _INSTALLERS if said and said[1] in group), None)
    if not said or not group or said[1].startswith("pip") or is_negated(clause):
        return None
    rivals = [f"{rival} {verb}" for rival in group if rival != said[1] for verb in ("install", "add", "ci")]
    return {"command": rivals, "chance": {"command": said[1], "purpose": "install"}}


def demand(command: str, needs: list[list[str]]) -> dict[str, Any]:
    """The trigger for checks that are due before a command, each given in its spellings."""
    tables = [{"command": ways if len(ways) > 1 else ways[0]} for ways in needs]
    return {"command": command, "needs": tables, "since": {"edit": "**"}}
