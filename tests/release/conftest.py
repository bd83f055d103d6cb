import pytest
from django.conf import settings

from tests.release.installed import Environment, build


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Today's code, built by way of its source distribution."""
    return build(settings.BASE_DIR, tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """It is shared, so a test begins by installing what it needs."""
    return Environment(tmp_path_factory.mktemp("installed") / "venv")
