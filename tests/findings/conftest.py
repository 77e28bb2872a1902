import pytest

from tests.builders import Claude


@pytest.fixture
def daily(project):
    """Does the same work in a session a day. `work` gets the session and the number of the day."""

    def save(work, days=range(3), agent=Claude, **options):
        for day in days:
            session = agent(project, day=day, headless=True, **options)
            work(session.person("Carry on."), day)
            session.save()

    return save
