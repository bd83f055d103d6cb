"""The examples in the docs of 0.1.0, read from the history, run on today's code."""

import ast
import asyncio
import inspect
import json
import logging
import re
import sys
from contextlib import ExitStack, contextmanager
from unittest import mock

import pytest
from django import forms
from django.contrib import admin
from django.dispatch import receiver
from django.template import RequestContext, Template
from django.urls import include, path
from django.utils.translation import gettext_lazy
from rest_framework import serializers, viewsets

import copilot.cards.origins
import mcp_tools
from copilot.console import registry as console
from copilot.testing import ask, scripted_model
from demo.models import Deal
from mcp_tools.registry import registry
from mcp_tools.signals import proposal_decided
from mcp_tools.testing import call_tool, caller_for, decide, temporary_registry
from tests.release.first_release import examples
from tests.shop import models as shop_models
from usage.models import ModelCall, QuotaRule
from usage.signals import quota_threshold_reached

pytestmark = [pytest.mark.release, pytest.mark.django_db(transaction=True)]


def viewset_of(model):
    meta = type("Meta", (), {"model": model, "fields": "__all__"})
    serializer = type("Serializer", (serializers.ModelSerializer,), {"Meta": meta})
    options = {"queryset": model.objects.all(), "serializer_class": serializer}
    return type(f"{model.__name__}ViewSet", (viewsets.ModelViewSet,), options)


def example_with(words, language="python"):
    [source] = [source for source in examples(language) if words in source]
    return source


@pytest.fixture
def run(monkeypatch, ana, reps):
    """Runs an example among the names that those docs took for granted, and undoes its effects."""
    monkeypatch.setitem(sys.modules, "shop.models", shop_models)
    names = {
        "path": path,
        "include": include,
        "admin": admin,
        "receiver": receiver,
        "contextmanager": contextmanager,
        "copilot": copilot,
        "mcp_tools": mcp_tools,
        "Deal": Deal,
        "__name__": "tests.shop.example",
        "INSTALLED_APPS": [],
        "MIDDLEWARE": [],
        "urlpatterns": [],
        "_": gettext_lazy,
        "log": logging.getLogger("example"),
        "proposal_decided": proposal_decided,
        "quota_threshold_reached": quota_threshold_reached,
        "DealForm": forms.modelform_factory(Deal, fields=["stage"]),
        "InvoiceViewSet": viewset_of(shop_models.Invoice),
        "NoteViewSet": viewset_of(shop_models.Note),
        "ana": ana,
        "analysts": reps,
        "secret": "s" * 32,
    }

    def run(source, **more):
        registered = re.findall(r"register(?:_viewset)?\(([A-Z][a-z]+)", source)
        models = [model for model in registry.manifests if model.__name__ in registered]
        stack.enter_context(temporary_registry(replacing=models))
        names.update(more, caller=caller_for(ana))
        code = compile(source, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(result := eval(code, names)):
            asyncio.run(result)
        return names

    with ExitStack() as stack:
        stack.enter_context(temporary_registry())
        del registry.tools["shop.refund_invoice"]
        for shared in (console.pages, console.probes):
            stack.enter_context(mock.patch.dict(shared))
        for signal in (proposal_decided, quota_threshold_reached):
            monkeypatch.setattr(signal, "receivers", list(signal.receivers))
        yield run


def test_every_example_in_python_runs(run, shop, ana, live_server, capsys):
    """Each runs on top of those before it, as on a site that has followed the whole manual."""
    token = mcp_tools.issue_token(ana)
    # These replace the tools that others call.
    ordered = sorted(examples("python"), key=lambda source: "register" in source)
    for source in ordered:
        source = source.replace("https://example.com/copilot", live_server.url)
        names = run(source, invoice=shop.draft, **{"token": token} if "Bearer" in source else {})
        registry.tools.pop("shop.refund_invoice", None)  # two pages define it
    shop.draft.refresh_from_db()
    assert (shop.draft.status, names["block"]["rows"]) == ("sent", [[3]])
    assert "Acme" in capsys.readouterr().out


def test_the_manifest_passes_the_tests_on_its_page(run, shop, ana):
    manifest, adapter, tests = examples("python", "exposing-data")
    run(manifest)
    names = run(tests)
    names["test_a_rep_sees_only_her_own_customers"](ana)
    names["test_a_turn_reads_through_the_policy"](ana)

    def refund(invoice):
        args = {"invoice_id": invoice.pk, "reason": "Damaged"}
        return decide(ana, call_tool(ana, "shop.refund_invoice", args).card).status

    statuses = [refund(invoice) for invoice in (shop.paid, shop.unpaid, shop.brunos)]
    assert [status == "applied" for status in statuses] == [True, False, False]
    with run(adapter)["SiteAdapter"]().activate(caller_for(ana, "east")):
        assert names["company"].get() == "east"


def test_the_receiver_of_decisions_gets_its_arguments(run, shop, ana, caplog):
    caplog.set_level(logging.INFO)
    run(example_with("def on_decision"))
    run(example_with("decide(ana, card)"), invoice=shop.draft)
    assert "shop.update_invoice: applied, edited" in caplog.text
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_the_receiver_of_thresholds_gets_its_arguments(run, ana):
    run(example_with("def tell_finance"), mail_managers=(mail := mock.Mock()))
    QuotaRule.objects.create(scope="global", max_tokens=100, pooled=True)
    with scripted_model("Hello."):
        ask(ana, "Hi")
    assert mail.call_args.args[0] == "AI budget at 100%"


def test_the_consoles_page_and_probe_are_served(run, root, client, settings):
    page = '{% extends "admin/copilot/console/base.html" %}'
    page += "{% block console %}{{ count }} open{% endblock %}"
    [engine] = settings.TEMPLATES
    loaders = [
        ("django.template.loaders.locmem.Loader", {"support/console.html": page}),
        "django.template.loaders.filesystem.Loader",
        "django.template.loaders.app_directories.Loader",
    ]
    options = engine["OPTIONS"] | {"loaders": loaders}
    settings.TEMPLATES = [engine | {"APP_DIRS": False, "OPTIONS": options}]
    search = mock.Mock(**{"ping.return_value": True})
    run(example_with("@registry.page"), Ticket=ModelCall, search=search)
    client.force_login(root)
    assert "0 open" in client.get("/admin/copilot/console/tickets/").text
    assert client.get("/api/readiness").json()["checks"]["search"] == "ok"


def test_the_template_tags_render(rf, client, ana, shop):
    client.force_login(ana)
    request = rf.get("/")
    request.user, request.session = ana, client.session
    launcher, dashboards = sorted(examples("django"), key=lambda source: "dashboards" in source)
    context = RequestContext(request, {"customer": shop.paid.customer})
    assert "/embed/chat/" in Template(launcher).render(context)
    assert "/embed/dashboards/" in Template(dashboards).render(context)


def test_the_query_gives_the_result_on_its_page(api, ana, shop):
    request, result = map(json.loads, example_with("due_on < :day", "json").split("\n\n"))
    answer = api(ana).post("/embed/v1/tool-call", {"name": "query_db", "args": request}).json()
    rows = answer["result"].pop("rows")
    assert sorted(rows) == result.pop("rows")
    assert answer["result"] == result


def test_the_spec_of_version_1_runs(api, root):
    spec = json.loads(example_with("Revenue by status", "json"))
    block = api(root).post("/embed/v1/blocks/run", {"block": spec}).json()["block"]
    assert (block["type"], block["columns"]) == ("bar", ["status", "revenue"])
