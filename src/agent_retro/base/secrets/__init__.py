"""Finding secrets in text. `base.redaction` is the way in."""
