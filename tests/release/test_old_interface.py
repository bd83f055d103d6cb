"""All that the docs of 0.1.0 name is still there, unless the changelog lists it as a break."""

import ast
import json
import re
import sys
from inspect import Parameter, Signature

import pytest
import yaml
from django.conf import settings

from tests.release import first_release, interface
from tests.release.installed import run

pytestmark = pytest.mark.release

ROOT = settings.BASE_DIR
APP = f"(?:{'|'.join(first_release.APPS)})"
CHECK_ID = r"\b(?:copilot|mcp_tools)\w*\.[EW]\d{3}\b"
# The docs give these by their last name alone, next to their module or their package.
NAMED_IN_PARTS = [
    *(f"mcp_tools.approvals.preview.{name}" for name in ("Preview", "Applied")),
    *(f"mcp_tools.testing.{name}" for name in ("caller_for", "tool_names", "temporary_registry")),
    *(f"copilot.console.registry.{name}" for name in ("page", "probe", "overview_section")),
    "copilot.signals.turn_finished",
    "mcp_tools.Caller",
    "mcp_tools.tools.base.Tool",
]


def manual():
    return "\n".join(first_release.manual().values())


def is_documented(name):
    return bool(re.search(rf"[`.]{re.escape(name)}\b", manual()))


def unlisted(breaks):
    """Of pairs of a name and what became of it, those that the changelog does not name."""
    listed = first_release.listed_breaks()
    return [f"{name}: {change}" for name, change in breaks if f"`{name}`" not in listed]


@pytest.fixture(scope="module")
def names():
    imports = [
        f"{node.module}.{alias.name}"
        for example in first_release.examples("python")
        for node in ast.walk(ast.parse(example))
        if isinstance(node, ast.ImportFrom) and re.match(APP, node.module)
        for alias in node.names
    ]
    return sorted({*imports, *re.findall(rf"\b{APP}(?:\.\w+)+", manual()), *NAMED_IN_PARTS})


@pytest.fixture(scope="module")
def old(names, tmp_path_factory):
    folder = first_release.check_out(tmp_path_factory.mktemp("first-release"))
    project = {"PYTHONPATH": folder, "DJANGO_SETTINGS_MODULE": "config.settings"}
    return json.loads(run(sys.executable, "-P", interface.__file__, *names, cwd=folder, **project))


@pytest.fixture(scope="module")
def new(names):
    return json.loads(json.dumps(interface.describe(names)))


def signature(parameters):
    return Signature(
        Parameter(name, getattr(Parameter, kind), default=None if is_optional else Parameter.empty)
        for name, kind, is_optional in parameters
    )


def can_take_the_same_calls(old, new):
    """The shortest old call works, and so does the longest. No place has changed its meaning."""
    old, new = signature(old).parameters.values(), signature(new)
    named = [one for one in old if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    unnamed = [one.name for one in old if one.kind == one.POSITIONAL_ONLY]
    required = [one.name for one in named if one.default is one.empty]
    try:
        new.bind(*unnamed, **dict.fromkeys(required))
        new.bind(*unnamed, **{one.name: None for one in named})
    except TypeError:
        return False
    placed = [one.name for one in old if one.kind == one.POSITIONAL_OR_KEYWORD]
    now = [name for name, one in new.parameters.items() if one.kind == one.POSITIONAL_OR_KEYWORD]
    return all(then == name for then, name in zip(placed, now, strict=False))


def test_functions_classes_and_their_members_take_the_same_arguments(old, new):
    found = {name: members for name, members in old["objects"].items() if members is not None}
    assert found.keys() > set(NAMED_IN_PARTS)
    breaks = []
    for name, members in found.items():
        if (now := new["objects"][name]) is None:
            breaks.append((name, "gone"))
            continue
        for member, then in members.items():
            is_promised = member == "()" or is_documented(member)
            if is_promised and not (member in now and can_take_the_same_calls(then, now[member])):
                whole_name = f"{name}()" if member == "()" else f"{name}.{member}"
                breaks.append((whole_name, f"{then} became {now.get(member)}"))
    assert unlisted(breaks) == []


def test_settings_keep_their_names_and_defaults(old, new):
    then, now = dict(old["settings"]), new["settings"]
    assert len(then) > 80
    assert unlisted((name, "gone") for name in then.keys() - now.keys()) == []
    del then["COPILOT_ADDRESS_RESOLVER"]  # its default is the path of an internal function
    changed = [name for name in then.keys() & now.keys() if then[name] != now[name]]
    assert unlisted((name, now[name]) for name in changed) == []


@pytest.mark.parametrize("kind", ["commands", "tags"])
def test_commands_keep_their_options_and_libraries_their_tags(old, new, kind):
    assert old[kind]
    lost = {name: set(then) - set(new[kind].get(name, ())) for name, then in old[kind].items()}
    assert unlisted((name, gone) for name, gone in lost.items() if gone) == []


def test_permissions_keep_their_names(old, new):
    assert "copilot.view_console" in old["permissions"]
    assert unlisted((name, "gone") for name in {*old["permissions"]} - {*new["permissions"]}) == []


def test_system_checks_keep_their_ids():
    source = "".join(
        p.read_text() for app in first_release.APPS for p in (ROOT / app).rglob("*.py")
    )
    ids = set(re.findall(CHECK_ID, manual()))
    assert len(ids) > 30
    gone = [one for one in ids if one not in source and f'"{one[-4:]}"' not in source]
    assert unlisted((one, "gone") for one in gone) == []


def test_the_themes_variables_and_the_scripts_exports_remain():
    static = "copilot/static/copilot"
    [theme] = first_release.files(f"{static}/css/theme.css").values()
    variables = set(re.findall(r"--copilot-[\w-]+", theme))
    assert variables <= set(
        re.findall(r"--copilot-[\w-]+", (ROOT / static / "css/theme.css").read_text())
    )
    imports = re.findall(r'import \{ (\w+) \} from "copilot/(.*)"', manual())
    assert imports
    for name, path in imports:
        exported = rf"export (function|const) {name}\b|export ?\{{[^}}]*\b{name}\b"
        assert re.search(exported, (ROOT / static / path).read_text()), name


class Description:
    """An OpenAPI document, flattened to the names that a client sends and reads."""

    def __init__(self, text):
        self.document = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))

    def operations(self):
        for path, methods in self.document["paths"].items():
            for method, operation in methods.items():
                yield f"{method.upper()} {re.sub(r'{[^}]*}', '{id}', path)}", operation

    def resolve(self, node):
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.document["components"][kind][name]

    def names(self, node, path, within=()):
        """Every property and every constant, such as an event's type, with the way to it."""
        if isinstance(node, list):
            for item in node:
                yield from self.names(item, path, within)
        elif isinstance(node, dict) and "$ref" in node:
            if node["$ref"] not in within:
                yield from self.names(self.resolve(node), path, (*within, node["$ref"]))
        elif isinstance(node, dict):
            for value in node.get("enum", [node["const"]] if "const" in node else []):
                yield f"{path}={value}"
            for name in node.get("propertyNames", {}).get("enum", []):
                yield f"{path}.{name}"
            for name, schema in node.get("properties", {}).items():
                yield f"{path}.{name}"
                yield from self.names(schema, f"{path}.{name}", within)
            for key in node.keys() - {
                "properties",
                "propertyNames",
                "example",
                "examples",
                "default",
            }:
                yield from self.names(node[key], path, within)

    def fields(self):
        found = {}
        for route, operation in self.operations():
            successes = {code: one for code, one in operation["responses"].items() if code < "3"}
            parameters = map(self.resolve, operation.get("parameters", []))
            found[route] = {
                *(f"status {code}" for code in successes),
                *(f"?{one['name']}" for one in parameters if one["in"] == "query"),
                *self.names(operation.get("requestBody"), "request"),
                *self.names(successes, "response"),
            }
        return found


def test_routes_keep_their_fields_and_their_events():
    [text] = first_release.files("copilot/openapi.yaml").values()
    then = Description(text).fields()
    now = Description((ROOT / "copilot/openapi.yaml").read_text()).fields()
    assert {"request.confirm.approved", "response.type=text_delta"} < then["POST /embed/v1/chat"]
    lost = {route: then[route] - now.get(route, set()) for route in then}
    assert unlisted((route, names) for route, names in lost.items() if names) == []
