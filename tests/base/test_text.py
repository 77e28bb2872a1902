import pytest

from agent_retro.base.text import decode_text

WORDS = "# Règles\n- Use “pnpm” in the café.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, ending):
    assert decode_text(WORDS.replace("\n", ending).encode(encoding)) == WORDS


def test_a_stray_byte_spoils_nothing_else():
    assert decode_text("日本語 è".encode() + b" caf\xe9 \x81 " + WORDS.encode()) == f"日本語 è café \ufffd {WORDS}"


def test_one_short_word_is_not_taken_for_another_script():
    assert decode_text(b"caf\xe9") == "café"
