"""How often a lesson that was never written comes out as working.

    python benchmarks/placebo.py HOME...

A HOME is a folder with one project's transcripts, and perhaps its `checkout`. The real finders run on the history up
to the end of each day. On the day when a finding with a trigger first shows, a lesson is pretended, and then judged as
`retro lessons` would judge it. Findings on which a line was written after that day are left out.

Two harder placebos follow: the lesson comes a week late, and the user looks after every session and stops at the first
"working". Exits with 1 if any of the three is over 10%. It uses a temporary home and index.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import enter_home, project_folder

from agent_retro.cli.open_history import open_history
from agent_retro.effect.rates import Sample, compare
from agent_retro.effect.verdicts import verdict_of
from agent_retro.findings.retrospective import find_all
from agent_retro.history.scope import Scope
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.timeline import chances_in, timeline_of

DAY = 86400
LIMIT = 0.10


def first_showings(home):
    """Each finding as it was when it first showed, with that moment."""
    with open_history(Scope(sources=(str(home),)), quiet=True, required=False) as history:
        days = sorted({session.started // DAY for session in history.sessions() if session.started})
        written = {found.id: found.place.since for found in find_all(history) if found.place}
    shown = {}
    for day in days[:-1]:
        moment = (day + 1) * DAY
        with open_history(Scope(sources=(str(home),), until=moment), quiet=True) as history:
            for finding in find_all(history):
                if finding.trigger:
                    shown.setdefault(finding.id, (finding, moment))
    return [(finding, moment) for finding, moment in shown.values() if written.get(finding.id, 0) < moment]


def placebos(home):
    """For each finding: when it showed, and by session the start and each chance's time and outcome."""
    os.chdir(project_folder(home) if (home / "checkout").is_dir() else Path.home())
    cases = [(finding, moment, parse_trigger(finding.trigger), []) for finding, moment in first_showings(home)]
    with open_history(Scope(sources=(str(home),)), quiet=True, required=False) as history:
        for session in history.sessions() if cases else ():
            timeline = timeline_of(history, session, history.steps(session))
            for _, _, trigger, sessions in cases:
                chances = [(timeline[at][0].time, judged.mistake) for at, judged in chances_in(timeline, trigger)]
                sessions.append((session.started, chances))
    return [(finding, moment, sessions) for finding, moment, _, sessions in cases]


def periods(sessions, moment):
    before, after = [], []
    for started, chances in sessions:
        counted = [mistake for time, mistake in chances if started >= moment or time < moment]
        if counted:
            (before if started < moment else after).append(Sample(started, len(counted), sum(counted)))
    return before, after


def verdict(before, after):
    return verdict_of(compare(before, after))[0]


def naive(before, after):
    """What counting alone would call a success: the share of sessions with the mistake has halved."""
    old, new = (sum(seen.mistakes > 0 for seen in period) / len(period) if period else 0 for period in (before, after))
    return bool(after) and new < old / 2


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("homes", nargs="+", type=lambda path: Path(path).resolve())
    homes = parser.parse_args().homes
    verdicts, tally = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number, home in enumerate(homes):
            enter_home(folder, str(number))
            own = Counter()
            for _, moment, sessions in placebos(home):
                before, after = periods(sessions, moment)
                late = periods(sessions, moment + 7 * DAY)
                own[verdict(before, after)] += 1
                tally["judged"] += bool(after)
                tally["naive"] += naive(before, after)
                tally["any look"] += any(verdict(before, after[: n + 1]) == "working" for n in range(len(after)))
                tally["late judged"] += bool(late[1])
                tally["late"] += verdict(*late) == "working"
            print(f"{home.name:28}{own.total():4} placebos, {own['working']} working", flush=True)
            verdicts += own
        os.chdir(Path(folder).parent)
    print(f"\n{verdicts.total()} placebos: " + ", ".join(f"{n} {name}" for name, n in verdicts.most_common()))
    print("Called working, of those with a chance to break them afterwards:")
    rows = {
        "at the end of the history": (verdicts["working"], tally["judged"]),
        "at any look on the way": (tally["any look"], tally["judged"]),
        "applied a week late": (tally["late"], tally["late judged"]),
    }
    for name, (working, judged) in {**rows, "by counting alone": (tally["naive"], tally["judged"])}.items():
        print(f"  {name:28}{working:4} of {judged}  {working / max(judged, 1):6.1%}")
    if not tally["judged"]:
        sys.exit("No finding could be judged, so this shows nothing.")
    return int(any(working > LIMIT * judged for working, judged in rows.values()))


if __name__ == "__main__":
    sys.exit(main())
