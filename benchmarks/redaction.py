"""What redaction costs on real transcripts, and what it takes out of them.

    python benchmarks/redaction.py FOLDER... [--show]

It times the redactor on exactly the texts that indexing passes to it. Then it counts the distinct values that were
replaced, and how many of the hashes and UUIDs in the text were lost. `--show` prints each value with what stands
before it, to judge which are false: that output can hold real secrets.
"""

import argparse
import collections
import re
import time

from agent_retro.agents.model import Session
from agent_retro.agents.readers import read, sniff
from agent_retro.agents.recorder import Ledger, Recorder
from agent_retro.agents.source import Source, UnreadableError
from agent_retro.base.redaction import MARK, redact
from agent_retro.base.text import strip_escapes
from agent_retro.history.discovery import discover

MARKS = re.compile(r"\[redacted:([\w-]+)\]")
IDENTIFIERS = re.compile(r"\b(?:[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")


def texts_in(path):
    texts = []
    try:
        head = sniff(path)
        recorder = Recorder(Session(head.id, head.agent), Ledger(), lambda page: [], lambda t: texts.append(t) or t)
        read(Source(path), head, recorder)
    except UnreadableError:
        pass
    return texts


def replaced(text, clean):
    """Each kind and value, with the text before it."""
    first, *rest = MARKS.split(clean)
    text, position = strip_escapes(text) if "\x1b" not in clean else text, len(first)
    for kind, following in zip(rest[::2], rest[1::2], strict=True):
        end = text.find(following, position + 1) if following else len(text)
        if not text.startswith(MARK, position):
            yield kind, text[position:end], text[max(0, position - 40) : position]
        position = end + len(following)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    totals, values = collections.Counter(), {}
    for path in discover(arguments.folders).files:
        texts = texts_in(path)
        start = time.process_time()
        cleaned = list(map(redact, texts))
        totals.update(seconds=time.process_time() - start, texts=len(texts), characters=sum(map(len, texts)))
        for text, clean in zip(texts, cleaned, strict=True):
            identifiers = len(IDENTIFIERS.findall(text))
            totals["identifiers"] += identifiers
            if text != clean:
                totals.update(changed=1, lost=identifiers - len(IDENTIFIERS.findall(clean)))
                values.update({(kind, value): before for kind, value, before in replaced(text, clean)})
    if arguments.show:
        for (kind, value), before in sorted(values.items()):
            print(f"{kind:12} {before!r} {value[:60]!r}")
    print(f"{totals['characters']:,} characters in {totals['texts']:,} texts: {totals['seconds']:.2f} s of CPU")
    print(f"{totals['changed']:,} texts changed, {len(values):,} distinct values replaced")
    print(f"{totals['lost']:,} of {totals['identifiers']:,} hashes and UUIDs replaced")


if __name__ == "__main__":
    main()
