"""Public data sets, which are kept outside the repository."""

import os

import pytest
from django.conf import settings


@pytest.fixture(scope="session")
def test_data():
    """The folder that holds `chinook/`, `spider/` and `provider-streams/`."""
    folder = settings.BASE_DIR / (os.environ.get("COPILOT_TEST_DATA") or "../shared/data")
    if not folder.is_dir():
        pytest.skip(f"no test data in {folder.resolve()}; COPILOT_TEST_DATA names the folder")
    return folder.resolve()
