import gc

import pytest
from django.conf import settings
from xdist.scheduler import LoadFileScheduling

from tests.support.environment import DATABASES

pytest_plugins = [
    "tests.support.services",  # first, since the others import it
    "tests.support.browser",
    "tests.support.data",
    "tests.support.servers",
    "tests.support.large_site",
    "tests.support.cast",
    "tests.market.fixtures",
    "tests.support.generated",
    "tests.support.fake_providers.fixtures",
]


def pytest_addoption(parser):
    parser.addoption(
        "--database", choices=DATABASES, default="sqlite", help="the database to test on"
    )


def pytest_configure(config):
    gc.set_threshold(50_000)  # By default Python looks for garbage after every 700 new objects.
    config.addinivalue_line("markers", "real_model: runs the real local model (make test-model)")
    config.addinivalue_line("markers", "release: installs from the registry (make test-release)")
    config.addinivalue_line("markers", "live: starts a site or a browser (make test-all)")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if not {"_site_factory", "browser"}.isdisjoint(item.fixturenames):
            item.add_marker("live")


class SharedFixtureScheduling(LoadFileScheduling):
    """Each file goes whole to one worker. So does `tests/browser`, whose files share one site."""

    def _split_scope(self, nodeid):
        return "browser" if nodeid.startswith("tests/browser/") else super()._split_scope(nodeid)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return SharedFixtureScheduling(config, log)


def pytest_collection_finish():
    gc.freeze()  # What is imported by now lives to the end, so the collector need not look at it.


@pytest.fixture(scope="session")
def database_vendor():
    """What `--database` chose: "sqlite" or "postgresql"."""
    return settings.DATABASES["default"]["ENGINE"].rpartition(".")[2].removesuffix("3")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request, database_vendor, tmp_path_factory):
    """Give each xdist worker a database of its own.

    SQLite's is a file, because the apps reach it from other threads and connections.
    """
    database = settings.DATABASES["default"]
    if database_vendor == "postgresql":
        database["PORT"] = request.getfixturevalue("postgres").port
    else:
        database["TEST"]["NAME"] = str(tmp_path_factory.mktemp("database") / "test.sqlite3")


@pytest.fixture(scope="session")
def django_db_use_migrations():
    """`tests.shop` has none, and on PostgreSQL such an app cannot refer to one that has.

    The migrations run in the sites of `tests.support.servers`.
    """
    return False


@pytest.fixture(scope="session", autouse=True)
def _uploads_stay_out_of_the_checkout(tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("media")
