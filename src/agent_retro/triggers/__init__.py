"""The rule language and its matcher, shared by replay, effect and the guard hook."""
