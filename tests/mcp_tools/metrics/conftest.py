from contextlib import ExitStack
from datetime import datetime
from unittest import mock

import pytest

import mcp_tools
from mcp_tools.registry import registry
from mcp_tools.testing import temporary_registry
from tests.mcp_tools.derived.conftest import host, no_manifests  # noqa: F401


@pytest.fixture
def declare():
    """`declare(Invoice, metrics=…)` changes options of the shop's manifest for one test."""
    with ExitStack() as stack:

        def declare(model, **options):
            tools = type("Tools", (type(registry.manifests[model]),), options)
            stack.enter_context(temporary_registry(replacing=[model]))
            mcp_tools.register(model)(tools)

        yield declare


@pytest.fixture
def now():
    """`now("2026-03-10 14:00")` sets the clock in the caller's zone."""
    with mock.patch("mcp_tools.periods.datetime") as clock:

        def set_to(text):
            clock.now.side_effect = lambda zone: datetime.fromisoformat(text).replace(tzinfo=zone)

        yield set_to
