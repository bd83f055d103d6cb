"""All that a host can name has an entry, and the pages name nothing that is gone."""

import re
from typing import get_args

import pytest
from django.core.management import get_commands
from django.utils.text import slugify

from copilot.agent import events
from copilot.blocks.spec import DataType
from copilot.toolbox import chat_tools
from mcp_tools.setting import Setting
from tests.docs.manual import PAGES, ROOT, WHOLE, page
from tests.test_route_guards import routes

APPS = ("copilot", "dashboards", "mcp_tools", "usage")
SETTINGS = set(Setting.declared)
OF_CLIENTS_AND_TESTS = re.compile(r"COPILOT_(TESTS?_\w+|TOKEN)")
OF_THE_DEMO = re.compile(r"/($|admin/|log(in|out)/|customers/|invoices/|mail/|i18n/)")


def missing(names, text):
    assert names
    return sorted(n for n in names if not re.search(rf"(?<![\w/]){re.escape(n)}(?![\w/-])", text))


def test_every_setting_has_an_entry():
    assert missing(SETTINGS, WHOLE) == []


def test_every_setting_that_is_named_exists():
    text = WHOLE + (ROOT / ".env.example").read_text()
    named = set(re.findall(r"\b(?:COPILOT|MCP_TOOLS)_[A-Z_]*[A-Z]\b", text))
    assert [name for name in named - SETTINGS if not OF_CLIENTS_AND_TESTS.fullmatch(name)] == []


def test_every_command_has_an_entry():
    commands = [name for name, app in get_commands().items() if app in APPS]
    assert missing(commands, page("settings")) == []


def test_every_system_check_has_an_entry():
    source = "".join(path.read_text() for app in APPS for path in (ROOT / app).rglob("*.py"))
    assert missing(set(re.findall(r'"((?:\w+\.)?[EW]\d{3})"', source)), WHOLE) == []


def test_every_route_has_an_entry():
    ours = [route.path for route in routes() if not OF_THE_DEMO.match(route.path)]
    paths = {re.sub(r"<\w+>", "{}", path) for path in ours}
    assert missing(paths, re.sub(r"\{\w+\}", "{}", WHOLE)) == []


def test_every_event_has_an_entry():
    names = [f"`{event.type}`" for event in events.Event.__subclasses__()]
    assert missing(names, page("http-api")) == []


def test_every_block_type_has_an_entry():
    types = [*get_args(DataType), "callout", "confirm", "dashboard"]
    assert missing([f"`{name}`" for name in types], page("blocks")) == []


def test_every_tool_of_the_chat_has_an_entry():
    assert missing(chat_tools, WHOLE) == []


def test_the_readme_lists_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert missing([f"docs/{path.name}" for path in ROOT.glob("docs/*.md")], readme) == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_to_a_file_and_a_heading(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        file = (path.parent / target).resolve() if target else path
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in map(slugify, headings), f"{target}#{anchor}"
