"""The runnable project's settings, with the benchmark's variations."""

import os

from config.settings import *  # noqa: F403
from config.settings import DATABASES, INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "benchmarks.turns"]

if os.environ.get("BENCH_PLAIN_LOOP"):
    ROOT_URLCONF = "benchmarks.turns.plain_loop"
    # Django's defaults. With a pool, each stream would hold a connection that others wait for.
    del DATABASES["default"]["OPTIONS"]["pool"]

if os.environ.get("BENCH_STOCK"):
    DATABASES["default"]["OPTIONS"] = {}
