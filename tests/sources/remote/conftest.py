import pytest

from tests.sources.remote.server import serving
from tests.support.tools import require


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    """With an empty store, and helm and git as for a new user."""
    require("helm", "git")
    home = tmp_path_factory.mktemp("home")
    for name in ("PODFIT_STORE_DIR", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.setenv(name, str(home / name))
    with serving(tmp_path_factory.mktemp("served")) as running:
        running.store = home / "PODFIT_STORE_DIR"
        yield running
