"""Distil a vector for each word piece from a multilingual sentence encoder.

usage: python -m training.distil

Needs torch, transformers and wordfreq, and about five minutes. Writes pieces.txt and meaning.bin into the package.
The classifier's weights are listed by the same pieces, so train again afterwards.
"""

import collections
import json
import math
import re
from pathlib import Path

import numpy as np

from agent_retro.language import meaning, pieces
from agent_retro.language.tokens import UNSPACED, fold, letter_runs

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The encoder cuts many common words into fragments. These models' vocabularies name more whole words.
WORD_LISTS = ("google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-cased")
SPACED_PIECES = 66_000
# How much a language counts when choosing which pieces to keep.
LANGUAGES = {"en": 12.0} | dict.fromkeys(("pt", "es", "fr", "de", "ru"), 3.0)
LANGUAGES |= dict.fromkeys(("it", "nl", "pl", "tr", "uk", "vi", "id"), 1.0)
LANGUAGES |= dict.fromkeys(("cs", "sv", "da", "nb", "fi", "hu", "ro", "el", "ar", "he", "fa", "hi"), 0.2)
# Scripts whose pieces span words, so that a word list cannot rank them, and how many pieces each may keep.
DENSE_SCRIPTS = {"\u3005\u3040-\u30ff\u3400-\u9fff": 24_000, "\uac00-\ud7af": 6_000, "\u0e00-\u0e7f": 1_500}
HALF_WEIGHT_FREQUENCY = 0.002

Piece = tuple[tuple[int, ...], float]
"""The encoder's tokens for it, and its frequency in the language that uses it most."""


def candidates() -> dict[str, Piece]:
    """The encoder's own pieces, folded, most frequent first; then whole words that it would cut."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    path = hf_hub_download(ENCODER, "tokenizer.json")
    listed = json.loads(Path(path).read_bytes())["model"]["vocab"]
    found: dict[str, Piece] = {}
    for token, (piece, score) in sorted(enumerate(listed), key=lambda entry: -entry[1][1]):
        folded = re.sub(f"^{pieces.START}(?=[{UNSPACED}])", "", fold(piece))
        if letter_runs(folded) == [folded.removeprefix(pieces.START)]:
            found.setdefault(folded, ((token,), math.exp(score)))
    tokenizer = Tokenizer.from_file(path)
    for model in WORD_LISTS:
        for word in Path(hf_hub_download(model, "vocab.txt")).read_text(encoding="utf-8").split():
            piece = pieces.START + fold(word)
            if piece not in found and re.fullmatch("[A-Za-zÀ-ÖØ-öø-žЁ-ї]{4,15}", word):
                found[piece] = (tuple(tokenizer.encode(word, add_special_tokens=False).ids), 0.0)
    return found


def choose(found: dict[str, Piece]) -> dict[str, Piece]:
    """The pieces that the supported languages use most."""
    import wordfreq

    chosen = {piece: (found[piece][0], 0.01) for piece in (pieces.START + "?", pieces.START + "!")}
    for script, limit in DENSE_SCRIPTS.items():
        own = [piece for piece in found if re.search(f"[{script}]", piece)][:limit]
        total = sum(found[piece][1] for piece in own)
        chosen |= {piece: (found[piece][0], 2 * found[piece][1] / total) for piece in own}
    need: dict[str, float] = collections.defaultdict(float)
    highest: dict[str, float] = {}
    for language, share in LANGUAGES.items():
        used: dict[str, float] = collections.defaultdict(float)
        for entry, frequency in list(wordfreq.get_frequency_dict(language).items())[:40_000]:
            for word in letter_runs(entry):
                for piece in pieces.cut(word, found):
                    used[piece] += frequency
        for piece, frequency in used.items():
            # A fragment also serves the words whose own piece does not make the cut.
            need[piece] += share * frequency * (3 if len(found[piece][0]) == 1 else 1)
            highest[piece] = max(frequency, highest.get(piece, 0.0))
    spaced = [piece for piece in sorted(need, key=need.__getitem__, reverse=True) if piece not in chosen][
        :SPACED_PIECES
    ]
    return chosen | {piece: (found[piece][0], highest[piece]) for piece in spaced}


def encode(sentences: list[tuple[int, ...]]) -> np.ndarray:
    """What the encoder makes of each run of tokens as a sentence of its own."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(ENCODER).eval()
    vectors = np.zeros((len(sentences), model.config.hidden_size), np.float32)
    for length in {len(tokens) for tokens in sentences}:
        for rows in torch.tensor([row for row, tokens in enumerate(sentences) if len(tokens) == length]).split(256):
            with torch.inference_mode():
                batch = torch.tensor([[0, *sentences[row], 2] for row in rows])
                vectors[rows.numpy()] = model(batch).last_hidden_state.mean(1).numpy()
    return vectors


def compress(chosen: dict[str, Piece], vectors: np.ndarray) -> np.ndarray:
    """Whiten, reduce and quantise. Common pieces and short fragments get less weight, as they say less."""
    frequency = np.array([frequency for _, frequency in chosen.values()])
    share = np.sqrt(frequency) / np.sqrt(frequency).sum()
    centred = vectors - share @ vectors
    variances, axes = np.linalg.eigh((centred * share[:, None]).T @ centred)
    white = centred @ (axes / np.sqrt(np.abs(variances)))[:, : -meaning.DIMENSIONS - 1 : -1]
    lengths = np.linalg.norm(white, axis=1)
    dense = re.compile(f"[{''.join(DENSE_SCRIPTS)}]")
    letters = np.array([len(piece.lstrip(pieces.START)) * (2.5 if dense.search(piece) else 1) for piece in chosen])
    table = np.zeros(len(chosen), meaning.ROW)
    table["weight"] = lengths * np.minimum(1, letters / 5) / (1 + frequency / HALF_WEIGHT_FREQUENCY)
    codes = np.digitize(white / lengths[:, None], (meaning.LEVELS[1:] + meaning.LEVELS[:-1]) / 2).astype(np.uint8)
    table["codes"] = codes[:, : meaning.DIMENSIONS // 2] << 4 | codes[:, meaning.DIMENSIONS // 2 :]
    return table


def write(chosen: dict[str, Piece], table: np.ndarray) -> None:
    Path(pieces.DATA, "pieces.txt").write_bytes("\n".join([*chosen, ""]).encode())
    Path(meaning.FILE).write_bytes(meaning.MAGIC + table.tobytes())


if __name__ == "__main__":
    kept = choose(candidates())
    write(kept, compress(kept, encode([tokens for tokens, _ in kept.values()])))
