"""A sentence encoder's vector as further features, to measure what running one would add."""

import functools
from typing import Any

from training.distil import ENCODER
from training.examples import Example

BLOCK, SCALE = "encoder", 12.0
_CHARACTERS, _TOKENS, _BATCH = 400, 80, 32
_vectors: dict[str, dict[str, float]] = {"": {}}


def add_encoder(examples: list[Example]) -> None:
    """Needs torch and transformers."""
    texts = [example.exchange.message.text[:_CHARACTERS] for example in examples]
    new = sorted(set(texts) - _vectors.keys(), key=lambda text: (len(text), text))
    for start in range(0, len(new), _BATCH):
        batch = new[start : start + _BATCH]
        for text, vector in zip(batch, _encode(batch), strict=True):
            _vectors[text] = {str(dimension): value for dimension, value in enumerate(vector)}
    for example, text in zip(examples, texts, strict=True):
        example.features.named[BLOCK] = _vectors[text]


def _encode(texts: list[str]) -> list[list[float]]:
    import torch

    tokenizer, model = _load()
    batch = tokenizer(texts, padding=True, truncation=True, max_length=_TOKENS, return_tensors="pt")
    with torch.inference_mode():
        sums = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
    vectors: list[list[float]] = torch.nn.functional.normalize(sums).tolist()
    return vectors


@functools.cache
def _load() -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
