"""The rules that a skill's text lays down, by line. They are found by form and by wording, so some are missed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro import shell
from agent_retro.base.memory_index import fenced_lines, front_matter_end, hidden_lines
from agent_retro.instructions.markdown import headings, is_bullet, links, without_bullet
from agent_retro.instructions.wording import forbids

RuleKind = Literal["never", "must", "phase", "question", "table", "checklist", "validation", "output"]

READ_CHARACTERS = 4000
"""Of one rule, for its commands. Each is held against all the words before it, which takes long in a huge one."""

_FILE_NAME = re.compile(r"[^\s:\w]*\w[^\s:]*\.[a-z]{1,5}")
_CODE = re.compile(r"`([^`\n]+)`")
_RUN = r"(?i)\b(?:run|execute):? "
_ENDS_IN_RUN, _RUN_AND_CODE = re.compile(f"{_RUN}$"), re.compile(f"{_RUN}`")
_CHECKBOX = re.compile(r"\s*[-*+] \[[ xX]\]")
_NUMBERED = re.compile(r"\d{1,2}[.)]\s")
_PHASE_TITLE = re.compile(
    r"(?:phase|step|stage|fase|paso|passo|etapa|étape|schritt|шаг|этап|ステップ|手順|步骤|단계)\s*\d|\d{1,2}[a-z]?[.):]\s",
    re.I,
)
_ILLUSTRATION = re.compile(r"example|sample|reference|setup|one-time|install|troubleshoot|mistake|anti-?pattern", re.I)
_SHELL_FENCE = re.compile(r"\s*(?:```|~~~)\s*(?:ba|z)?sh|\s*(?:```|~~~)\s*(?:shell|console|powershell|pwsh)")
_CONDITION = re.compile(
    r"\b(?:if|when|unless|or|either|optional(?:ly)?|may|might|can|could|otherwise|only|e\.g|such as|for example"
    r"|as (?:needed|required)|where|prefer|consider|se|si|wenn|falls|если)\b|場合|なら|如果|경우",
    re.I,
)
_BINDING = re.compile(
    r"\b(?:must|always|required|mandatory|ensure|sempre|siempre|toujours|immer|всегда)\b|必ず|必須|必须|반드시", re.I
)
_WORDINGS: tuple[tuple[RuleKind, re.Pattern[str]], ...] = (
    (
        "question",
        re.compile(
            r"AskUserQuestion|\bask(?:ing)? (?!yourself)|\b(?:confirm|check|clarify) with\b|\bwait(?:ing)? for (?:\w+ )"
            r"{0,2}(?:approval|confirmation|answer|go|feedback)\b|\bpergunt[ea]|\bpregunta|質問|確認を(?:取|求)|询问|물어",
            re.I,
        ),
    ),
    (
        "never",
        re.compile(
            r"(?<!they )(?<!you )(?<!that )(?<!we )\b(?:never|do not|don['’]t|must not|avoid|forbidden)\b"
            r"|\b(?:nunca|jamais|niemals|никогда)\b|禁止|しないこと|てはいけ|不要|不得|금지",
            re.I,
        ),
    ),
    (
        "validation",
        re.compile(
            r"(?:^|[.:*] ?)(?:verify|validate|check that|confirm that|make sure)\b|\bmust pass\b"
            r"|\brun (?:\w+ ){0,3}(?:tests?|lint\w*|build|checks?)\b|検証|验证|검증",
            re.I,
        ),
    ),
    (
        "output",
        re.compile(
            r"(?:^|[.:*] ?)(?:write|save|output|produce|generate|report|display|present|summari[sz]e)\b"
            r".{0,80}?(?:`[^` ]*[./][^` ]*`|\b(?:report|summary|file|document|plan|table)\b)",
            re.I,
        ),
    ),
    ("must", _BINDING),
)


class Rule(msgspec.Struct, omit_defaults=True):
    line: int
    kind: RuleKind
    text: str
    section: str = ""
    commands: list[str] = []
    """Command lines that it asks for."""
    forbidden: list[str] = []
    paths: list[str] = []
    """Files that it links to or names."""
    conditional: bool = False
    """It holds only in some cases, or is an illustration, so its absence from a run proves nothing."""


def find_rules(lines: Sequence[str]) -> list[Rule]:
    """In the order of the text. An item that runs over several lines is one rule, at its first."""
    titles = {heading.at: heading for heading in headings(lines)}
    trail: dict[int, str] = {}
    rules: list[Rule] = []
    lead: Rule | None = None  # the sentence or the heading that a code block belongs to
    hedged = False  # a paragraph of this section has set a condition
    for index, block in _blocks(lines):
        if heading := titles.get(index):
            trail = {level: title for level, title in trail.items() if level < heading.level}
            trail[heading.level] = heading.title
            hedged = False
        sections = [title for level, title in trail.items() if level > 1] or list(trail.values())
        if block[0].lstrip().startswith(("```", "~~~")):
            if lead and _SHELL_FENCE.match(block[0]):
                script = "\n".join(line.strip().removeprefix("$ ") for line in block[1:-1])
                commands = [one for one in shell.parse(script) if one.purpose and not one.within]
                (lead.forbidden if lead.kind == "never" else lead.commands).extend(map(_written, commands))
                lead.conditional |= len(commands) > 2 or any(line.lstrip().startswith("#") for line in block)
            continue
        text = heading.title if heading else " ".join(line.strip() for line in block)
        kind = ("phase" if _PHASE_TITLE.match(text.lstrip("*")) else None) if heading else _kind(block, text)
        hedged |= not heading and not is_bullet(block[0]) and bool(_CONDITION.search(text))
        if kind is None:
            if lead and not heading and not _CONDITION.search(text) and not forbids(text) and lead.kind == "phase":
                continue
            lead = None
            continue
        lead = _rule(index + 1, kind, text, sections[-1] if sections else "")
        lead.conditional |= any(_ILLUSTRATION.search(title) or _CONDITION.search(title) for title in sections)
        binding = heading or _NUMBERED.match(block[0]) or kind == "checklist" or _BINDING.search(text)
        lead.conditional |= hedged or block[0].startswith((" ", "\t")) or not (binding or lead.forbidden)
        rules.append(lead)
    return rules


def section_at(lines: Sequence[str], number: int) -> str:
    """The heading above a line."""
    return next((heading.title for heading in reversed(headings(lines)) if heading.at < number), "")


def passages(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each paragraph and list item as one text, with its first and last line."""
    for index, block in _blocks(lines):
        whole = not block[0].lstrip().startswith(("|", "```", "~~~"))
        for offset, part in [(0, block)] if whole else ((at, [line]) for at, line in enumerate(block)):
            yield index + offset + 1, index + offset + len(part), without_bullet(" ".join(map(str.strip, part)))


def _blocks(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    fenced, hidden = fenced_lines(lines), hidden_lines(lines)
    start, block = 0, list[str]()
    for index in range(front_matter_end(lines), len(lines)):
        line = "" if index in hidden else lines[index]
        if block and not _continues(block, line, index in fenced, start in fenced):
            yield start, block
            block = []
        if line.strip() or block:
            start = start if block else index
            block.append(line)
    if block:
        yield start, block


def _continues(block: list[str], line: str, fenced: bool, in_fence: bool) -> bool:
    if fenced or in_fence:
        return fenced and in_fence
    if not line.strip() or is_bullet(line) or "#" in (line[0], block[0][0]):
        return False
    return line.lstrip().startswith("|") == block[0].lstrip().startswith("|")


def _kind(block: list[str], text: str) -> RuleKind | None:
    if text.startswith("|"):
        return "table" if len(block) > 2 else None
    if _CHECKBOX.match(block[0]):
        return "checklist"
    prose = without_bullet(text)
    worded = next((kind for kind, wording in _WORDINGS if wording.search(prose)), None)
    if worded in ("question", "output") and forbids(prose.partition(".")[0]):
        worded = "never"
    commands = (one for code in _CODE.findall(prose) for one in _run(code))
    if worded in (None, "must") and any(one.purpose in shell.CHECKS for one in commands):
        return "validation"
    if worded is None and not _NUMBERED.match(block[0]) and _RUN_AND_CODE.search(prose):
        return "must"
    return "phase" if _NUMBERED.match(block[0]) and worded in (None, "must", "never") else worded


def _rule(line: int, kind: RuleKind, text: str, section: str) -> Rule:
    if kind == "table":
        columns = [cell.strip() for cell in text.partition("| |")[0].split("|") if cell.strip(" -:")]
        return Rule(line, kind, " | ".join(columns), section, conditional=True)
    text = _CHECKBOX.sub("", text).strip() if kind == "checklist" else without_bullet(text)
    rule = Rule(line, kind, text, section, conditional=bool(_CONDITION.search(_CODE.sub("", text))))
    targets = (link.target for link in links(text))
    rule.paths = [target for target in targets if target and "://" not in target and not target.startswith("#")]
    text = text[:READ_CHARACTERS]
    for code in _CODE.finditer(text):
        # Only the words just before a command say whether it is wanted: "use `a`, never `b`".
        before = re.split(r"[.;,(—:]\s|\(|\bbut\b", _CODE.sub("", text[: code.start()]))[-1]
        if commands := _run(code[1], told=bool(_ENDS_IN_RUN.search(text[: code.start()]))):
            if not re.search(r"(?i)\bwithout\b", before):
                (rule.forbidden if forbids(before) else rule.commands).extend(map(_written, commands))
        elif _FILE_NAME.fullmatch(code[1]):
            rule.paths.append(code[1])
        if rule.forbidden and commands:
            # "Never `git push` before the tests" forbids it only for a time.
            clause = re.split(r"[.;)—]", text[code.end() :])[0]
            rule.conditional |= bool(_CODE.sub("", clause).strip(" *,:"))
    return rule


def _run(code: str, *, told: bool = False) -> list[shell.Command]:
    """The programs in a code span. Unless the text has `told` the agent to run it, they must be known ones."""
    commands = shell.parse(re.sub(r"<[^<>]*>|\{[^{}]*\}", "$X", code)) if code[0].isalpha() or code[0] == "." else []
    if told:
        return list(commands)
    if " " not in code.strip():  # mostly a name
        return [one for one in commands if one.purpose in shell.CHECKS and one.program not in ("test", "build", "ci")]
    return [one for one in commands if one.purpose]


def _written(command: shell.Command) -> str:
    return " ".join([command.program, *(word for word in command.words if word.isprintable() and " " not in word)])
