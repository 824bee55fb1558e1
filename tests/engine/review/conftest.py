import pytest

from tests.engine.review.history import History
from tests.support.tools import require


@pytest.fixture
def repo(tmp_path):
    require("git")
    return History(tmp_path / "repo")
