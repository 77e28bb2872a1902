from tests.hooks.conftest import clock, hooks  # noqa: F401
