"""Runs the pages' Python. The tutorial's and the README's run in new projects instead."""

import ast
import asyncio
import inspect
import logging
import re
import sys
from contextlib import ExitStack, contextmanager
from unittest import mock

import pytest
from django import forms
from django.contrib import admin
from django.dispatch import receiver
from django.urls import include, path
from django.utils.translation import gettext_lazy
from rest_framework import serializers, viewsets

import mcp_tools
from copilot.console import registry as console
from copilot.privacy.subjects import treatments
from demo.models import Deal
from mcp_tools.registry import registry
from mcp_tools.signals import proposal_decided
from mcp_tools.testing import call_tool, caller_for, decide, temporary_registry
from tests.docs.manual import PAGES, examples, page
from tests.shop import models as shop_models
from usage.signals import quota_threshold_reached

pytestmark = pytest.mark.django_db(transaction=True)

EXAMPLES = {
    f"{file.stem}-{number}": source
    for file, text in PAGES.items()
    if file.stem != "tutorial"
    for number, source in enumerate(examples(text), 1)
}


@pytest.fixture
def run(monkeypatch, ana, reps):
    """Runs an example among the names that its page takes for granted, and undoes its effects."""
    monkeypatch.setitem(sys.modules, "shop.models", shop_models)
    names = {
        "__name__": "tests.shop.example",
        "INSTALLED_APPS": [],
        "MIDDLEWARE": [],
        "urlpatterns": [],
        "path": path,
        "include": include,
        "admin": admin,
        "receiver": receiver,
        "contextmanager": contextmanager,
        "_": gettext_lazy,
        "log": logging.getLogger("example"),
        "mcp_tools": mcp_tools,
        "proposal_decided": proposal_decided,
        "quota_threshold_reached": quota_threshold_reached,
        "Deal": Deal,
        "DealForm": forms.modelform_factory(Deal, fields=["stage"]),
        "Customer": shop_models.Customer,
        "Invoice": shop_models.Invoice,
        "Note": shop_models.Note,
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
        for shared in (console.pages, console.probes, treatments):
            stack.enter_context(mock.patch.dict(shared))
        for signal in (proposal_decided, quota_threshold_reached):
            monkeypatch.setattr(signal, "receivers", list(signal.receivers))
        yield run


def viewset_of(model):
    meta = type("Meta", (), {"model": model, "fields": "__all__"})
    serializer = type("Serializer", (serializers.ModelSerializer,), {"Meta": meta})
    options = {"queryset": model.objects.all(), "serializer_class": serializer}
    return type(f"{model.__name__}ViewSet", (viewsets.ModelViewSet,), options)


def example_with(words):
    [source] = [source for source in EXAMPLES.values() if words in source]
    return source


# Each of these needs more around it, and has a test of its own below.
APART = ("decide(ana, card)", "streamable_http_client", "await run_spec", "warm(opening")


@pytest.mark.parametrize(
    "name", [name for name, source in EXAMPLES.items() if not any(w in source for w in APART)]
)
def test_an_example_runs(name, run):
    run(EXAMPLES[name])


def test_the_local_model_is_warmed_with_the_users_tables(run):
    with mock.patch("copilot.providers.local.warm", autospec=True) as warm:
        run(example_with("warm(opening"))
    [request] = warm.call_args.args
    assert "invoice" in request.system


def test_the_manifest_does_what_its_page_says(run, shop, ana):
    manifest, _child, function, adapter, _schemas, tests = examples(page("exposing-data"))
    run(manifest)
    run(function)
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


def test_a_card_is_approved_as_its_page_says(run, shop):
    run(example_with("decide(ana, card)"), invoice=shop.draft)
    shop.draft.refresh_from_db()
    assert shop.draft.status == "sent"


def test_a_spec_runs_as_its_page_says(run, shop):
    assert run(example_with("await run_spec"))["block"]["rows"] == [[3]]


def test_the_mcp_client_reads_as_its_page_says(run, shop, ana, live_server, capsys):
    source = example_with("streamable_http_client")
    source = source.replace("https://example.com/copilot", live_server.url)
    run(source, token=mcp_tools.issue_token(ana))
    assert "Acme" in capsys.readouterr().out
