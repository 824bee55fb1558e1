import pytest

from tests.conformance.control_plane import API_PROGRAMS, ControlPlane
from tests.support.tools import require


@pytest.fixture(scope="session")
def control_plane():
    """An API server alone, so that what a test creates stays as it was written."""
    require(*API_PROGRAMS)
    with ControlPlane(api_only=True) as plane:
        yield plane
