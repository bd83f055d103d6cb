"""The same models, with tools from their admins."""

import pytest
from django.contrib.admin import ModelAdmin
from django.test import Client
from django.urls import clear_script_prefix, set_script_prefix
from modeltranslation.admin import TranslationAdmin
from taggit.admin import TagAdmin
from taggit.models import Tag

import mcp_tools
from copilot.testing import Answer, call, scripted_model
from mcp_tools.policy.models import FieldRule
from mcp_tools.testing import caller_for
from tests.market.models import Listing, Seller
from tests.mcp_tools.market.asking import listed, names, selected

pytestmark = pytest.mark.usefixtures("market_rows")


class SearchesCodes(ModelAdmin):
    fields = ["name", "email"]
    search_fields = ["name", "email"]

    def get_queryset(self, request):
        return super().get_queryset(request).filter(agent=request.user.username)

    def get_search_results(self, request, queryset, search_term):
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        return found | Seller.objects.filter(code__startswith=search_term), may_repeat


def test_an_admins_own_search_is_used_within_the_users_rows(host, ana):
    host.register(Seller, SearchesCodes)
    Seller.objects.filter(name="Kurt").update(code="GR-9")
    assert names(ana, "seller", search="GR-") == ["Zoe"]
    assert names(ana, "seller", search="zoe") == ["Zoe"]


def test_it_tells_nothing_of_a_masked_field(host, ana):
    host.register(Seller, SearchesCodes)
    assert names(ana, "seller", search="emile.fr") == []
    FieldRule.objects.create(field="market.seller.code", effect="hide")
    assert names(ana, "seller", search="GR-") == []
    assert names(ana, "seller", search="zoe") == ["Zoe"]


def test_the_packages_own_admins_work_together(host, ana, root):
    host.register(Tag, TagAdmin)
    host.register(Listing, TranslationAdmin, list_display=["title"])
    for user in (ana, root):
        desk = listed(caller_for(user, language="pt-br"), "listing")[1]
        assert (desk["title"], desk["price_currency"], desk["tags"]) == ("Desk", "EUR", ["vintage"])
        assert selected(user, "SELECT COUNT(*) FROM market_listing_tags") == [[5]]


@pytest.mark.django_db(transaction=True)
def test_links_keep_the_prefix_of_a_site_under_script_name(host, root, market_rows):
    host.register(Seller)
    client = Client(headers={"Authorization": f"Bearer {mcp_tools.issue_token(root)}"})
    table = call("show_table", sql="SELECT id, name FROM market_seller WHERE name = 'Zoe'")
    set_script_prefix("/crm/")  # as the server's handler does, and the test client does not
    try:
        with scripted_model(table, "Here."):
            response = client.post("/embed/v1/chat", {"message": "Zoe?"}, "application/json")
            answer = Answer.from_response(response)
    finally:
        clear_script_prefix()
    assert f"'/crm/admin/market/seller/{market_rows.zoe.pk}/change/'" in str(answer.blocks)
