"""A rule that a person keeps stating ("we use pnpm here"), with the other times that they asked for the same."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher

from agent_retro.findings.model import FAINT, Finding
from agent_retro.findings.words.sentences import Sentence, finding_of, quoted, sessions_of
from agent_retro.language.clauses import clauses, is_negated
from agent_retro.language.clusters import cluster
from agent_retro.language.wording import key_words, opposed, subject_words

_FIRM, _LASTING = 1, 2
"""A prohibition or a choice of one thing over another is firm; "always" and its kin make it lasting."""
_FIRM_CUES = frozenset({"forbid", "instead", "prefer", "remember"})
_LASTING_CUES = frozenset({"henceforth", "command_always"})
# "Always" and "never" in the languages that have no cues, and in those that a short sentence hardly tells from English.
_LASTING_WORDS = re.compile(
    r"\b(?:siempre|sempre|nunca|toujours|niemals|altijd|nooit)\b|"
    r"\b(?:all?tid|aldrig?|aina|koskaan|vždy\w*|nikdy|mindig|soha|întotdeauna|niciodată|πάντα|ποτέ|תמיד|לעולם)\b"
    r"|دائم|[أا]بدا|همیشه|هرگز|हमेशा|कभी|সবসময়|কখনো|เสมอ|ห้าม",
    re.I,
)
_POINTING = re.compile(r"\b(?:it|that|this|them)\W*$")
"""What ends so, such as "don't change that", is about another thing each time."""
_EXHORTING = key_words("hallucinate guess assume lie mistakes errors careful thorough think hard best good right work")
"""A rule of only these words names nothing to do."""
_RELATED = 0.5
_TEAMMATE_SESSIONS = 3


def find_rules(sentences: Sequence[Sentence], claimed: set[Sentence]) -> Iterator[Finding]:
    """Adds to `claimed` the sentences that a rule explains or has overruled."""
    firmness = {sentence: _firmness(sentence) for sentence in sentences}
    firm = [sentence for sentence in sentences if firmness[sentence]]
    groups = cluster([sentence.text for sentence in firm], _RELATED)
    related = {firm[place]: number for number, group in enumerate(groups) for place in group}
    holders: dict[str, list[Sentence]] = collections.defaultdict(list)
    for sentence in sentences:
        for word in sentence.words:
            holders[word].append(sentence)
    # A rule may also ride on a task that is another each time: "fix the cart, and never use npm".
    riders = {sentence: _firm_clauses(sentence) for sentence in firm}
    team = _is_team(sentences)
    # The latest word on a matter stands, so it leads.
    for rule in sorted(firm, key=lambda sentence: (-firmness[sentence], -sentence.time)):
        if rule in claimed:
            continue
        kin = {firm[place] for place in groups[related[rule]]} if rule in related else set()
        shared = collections.Counter(other for word in rule.words for other in holders[word])
        near = kin.union(other for other, words in shared.items() if words * 3 >= len(rule.words)) - claimed
        matter = {other for other in near if _is_same_matter(rule, other, related=other in kin)}
        against = {other for other in matter if _contradicts(rule, other)}
        matter.update(other for other in firm if riders[rule] & riders[other] and other not in claimed)
        overruled = [other for other in against if firmness[other] and other.person == rule.person]
        since = max((other.time for other in overruled if other.time < rule.time), default=0.0)
        members = [other for other in matter if other not in against and other.time >= since]
        if firmness[rule] == _LASTING:
            claimed.update(other for other in overruled if other.time < rule.time)
        stated = len(sessions_of(other for other in members if firmness[other]))
        if len(sessions_of(members)) > 1 and (firmness[rule] == _LASTING or stated > 1):
            claimed.update(matter)
            same = [
                other for other in members if riders[rule] & riders.get(other, set()) or _asks_the_same(rule, other)
            ]
            same = [other for other in same if firmness[other] or other.words <= rule.words]
            stated = len(sessions_of(other for other in same if firmness[other]))
            sure = stated > (1 if firmness[rule] == _LASTING else 2) and not rule.words <= _EXHORTING
            yield _finding(same if sure else members, firmness, sure=sure, team=team)


def _firmness(sentence: Sentence) -> int:
    """The pushback detector judges a whole message, so its word counts only for a sentence that is most of one."""
    reaction = sentence.reaction
    found, whole = sentence.cues(), len(sentence.quote) * 2 >= len(sentence.step.text)
    if "for_now" in found or sentence.text.startswith(('"', "“", "「")):
        return 0
    if found & _LASTING_CUES or _LASTING_WORDS.search(sentence.text) or (whole and reaction.durable):
        return _FIRM if sentence.text.endswith(("?", "？")) else _LASTING
    firm = found & _FIRM_CUES or (whole and reaction.kind == "prohibition")
    return _FIRM if firm and not _POINTING.search(sentence.text) else 0


def _firm_clauses(sentence: Sentence) -> set[tuple[frozenset[str], bool]]:
    lasting = (clause for clause in clauses(sentence.text) if sentence.cues(clause.text) & _LASTING_CUES)
    return {(words, clause.negated) for clause in lasting if (words := subject_words(clause.text))}


def _is_same_matter(rule: Sentence, other: Sentence, *, related: bool) -> bool:
    """Sentences that are `related` in meaning need fewer words in common, and across languages none."""
    ours, theirs = rule.words, other.words
    shared = len(ours & theirs)
    if related and len({rule.reaction.language, other.reaction.language} - {""}) == 2:
        return True
    # "Reply in French" and "reply in German" ask for different things, however alike they are.
    if len(ours - theirs) == len(theirs - ours) == 1 and shared < (3 if is_negated(rule.text) else 4):
        return False
    fewer, both = min(len(ours), len(theirs)), len(ours) + len(theirs)
    return shared * 2 > fewer if related else shared >= 0.7 * fewer and shared * 2 >= 0.55 * both


def _asks_the_same(rule: Sentence, other: Sentence) -> bool:
    """Of sentences on one matter. Two that differ only in one place ask for two things, unless that is the verb."""
    if other.text.endswith(("?", "？")) and not rule.words <= other.words:
        return False
    ours, theirs = ([word for word in map(subject_words, said.text.split()) if word] for said in (rule, other))
    edits = [edit for edit in SequenceMatcher(None, ours, theirs).get_opcodes() if edit[0] != "equal"]
    return not (len(edits) == 1 and edits[0][0] == "replace" and edits[0][1] > 0)


def _contradicts(rule: Sentence, other: Sentence) -> bool:
    if rule.words.isdisjoint(other.words):
        return is_negated(_point(rule, rule.words)) != is_negated(_point(other, other.words))
    return opposed(rule.text, other.text)


def _point(sentence: Sentence, words: Set[str]) -> str:
    """From the first clause that holds one of the words: without the "No," or the task that leads up to it."""
    start = next((clause.start for clause in clauses(sentence.text) if subject_words(clause.text) & words), 0)
    return re.sub(r"(?i)^(?:and|also|so|but|please) ", "", sentence.text[start:])


def _is_team(sentences: Sequence[Sentence]) -> bool:
    """One person also turns up under a second account now and then, on a server or in a container."""
    people = collections.Counter({sentence.session.id: sentence.person for sentence in sentences}.values())
    return sum(sessions >= _TEAMMATE_SESSIONS for person, sessions in people.items() if person) > 1


def _finding(members: list[Sentence], firmness: dict[Sentence, int], *, sure: bool, team: bool) -> Finding:
    """It is worded by the firmest sentence that holds the most of what the others say, and the least besides."""
    uses = collections.Counter(word for member in members for word in member.words)

    def worth(member: Sentence) -> tuple[int, int, int, float, str]:
        shared = sum(1 if uses[word] > 1 else -1 for word in member.words)
        return firmness[member], shared, len(key_words(member.text)), member.time, member.text

    members.sort(key=worth, reverse=True)
    point = _point(members[0], {word for word in uses if uses[word] > 1})
    several = team and len({member.person for member in members}) > 1
    return finding_of(
        "preference",
        f"{'People' if several else 'You'} keep saying: {quoted(point)}",
        members,
        1.2 if sure else FAINT,
        lesson="" if point.endswith(("?", "？")) or not sure else point[0].upper() + point[1:],
        scope="personal" if team and not several else "project",
    )
