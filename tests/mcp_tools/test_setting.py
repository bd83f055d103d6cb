import pytest

from mcp_tools import conf


def test_a_setting_wins_over_the_environment_which_wins_over_the_default(settings, monkeypatch):
    assert (conf.MAX_ROWS.get(), conf.MAX_ROWS.source) == (1000, "default")
    monkeypatch.setenv("MCP_TOOLS_MAX_ROWS", " 20 ")
    assert (conf.MAX_ROWS.get(), conf.MAX_ROWS.source) == (20, "environment")
    settings.MCP_TOOLS_MAX_ROWS = 5
    assert (conf.MAX_ROWS.get(), conf.MAX_ROWS.source) == (5, "setting")


@pytest.mark.parametrize(
    ("typed", "value"), [("False", False), ("off", False), ("0", False), ("yes", True), ("", True)]
)
def test_a_switch_is_read_as_people_type_it(monkeypatch, typed, value):
    monkeypatch.setenv("MCP_TOOLS_APPLY_ENABLED", typed)
    assert conf.APPLY_ENABLED.get() is value
