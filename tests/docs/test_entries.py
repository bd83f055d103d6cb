"""All that a host can name has an entry, and the pages name nothing that is gone."""

import ast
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


def value_of(cell):
    """A default is written as Python, or as a size such as "4 MiB"."""
    if size := re.fullmatch(r"(\d+) (KiB|MiB)", cell):
        return int(size[1]) * {"KiB": 2**10, "MiB": 2**20}[size[2]]
    return ast.literal_eval(cell.strip("`"))


def test_the_settings_page_has_every_setting_once_with_its_default_and_no_other():
    rows = re.findall(r"^\| (`.*?) \| (.*?) \|", page("settings"), re.MULTILINE)
    written = [(name, value_of(cell)) for names, cell in rows for name in re.findall(r"\w+", names)]
    declared = [(name, setting.default) for name, setting in Setting.declared.items()]
    assert sorted(written) == sorted(declared)


def test_every_setting_that_is_named_exists():
    text = WHOLE + (ROOT / ".env.example").read_text()
    named = set(re.findall(r"\b(?:COPILOT|MCP_TOOLS)_[A-Z_]*[A-Z]\b", text))
    assert [name for name in named - SETTINGS if not OF_CLIENTS_AND_TESTS.fullmatch(name)] == []


def test_the_commands_page_has_every_command_and_no_other():
    commands = [name for name, app in get_commands().items() if app in APPS]
    section = page("commands").partition("## System checks")[0]
    cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert set(re.findall(r"`(\w+)", cells)) == set(commands)


def test_the_commands_page_has_every_system_check_and_no_other():
    source = "".join(path.read_text() for app in APPS for path in (ROOT / app).rglob("*.py"))
    written = re.findall(r"^\| `(\w+\.[EW]\d{3})`", page("commands"), re.MULTILINE)
    assert set(written) == set(re.findall(r'["(](\w+\.[EW]\d{3})\b', source))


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
