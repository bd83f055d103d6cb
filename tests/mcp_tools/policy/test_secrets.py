import pytest
from django.contrib.auth.models import User
from django.db import models

import mcp_tools
from mcp_tools.tables.secrets import is_secret_field
from mcp_tools.testing import temporary_registry
from tests.mcp_tools.derived.hosts import result
from tests.shop.models import Customer

SECRET = """
    stripe_key sendgrid_key license_key master_key consumer_key key apikey APIKey privateKey
    aws_secret_access_key client_secret webhook_secret refresh_token csrftoken jwt bearer
    authorization auth_header password_hash pw_hash passphrase smtp_pass wifi_password
    database_url redis_url sentry_dsn connection_string slack_webhook_url magic_link
    cvv cvc card_number pin pin_code ssn totp_seed mfa_seed recovery_codes backup_codes reset_code
    security_answer seed_phrase mnemonic session_id cookie private_pem keystore hmac_key
"""
ORDINARY = """
    sort_key keywords keyword cache_key public_key idempotency_key translation_key issue_key s3_key
    key_account key_result keyboard monkey turnkey secretary boarding_pass passenger passport_no
    postal_code promo_code country_code website_url avatar_url shipping pinned_note opinion
    commit_hash email_signature token_type card_brand card_last4 author session_title cookie_policy
"""


def is_hidden(name, kind=models.TextField):
    field = kind()
    field.set_attributes_from_name(name)
    field.model = Customer
    return is_secret_field(field)


def test_secrets_are_hidden_by_kind():
    assert [name for name in SECRET.split() if not is_hidden(name)] == []


def test_ordinary_fields_are_kept():
    assert [name for name in ORDINARY.split() if is_hidden(name)] == []


def test_a_number_is_secret_only_if_it_opens_something():
    names = ["pin", "cvv", "otp", "max_tokens", "token", "date_key", "pin_count"]
    assert [name for name in names if is_hidden(name, models.IntegerField)] == names[:3]


@pytest.mark.parametrize(("fields", "is_shown"), [("__all__", False), (["id", "api_key"], True)])
def test_a_manifest_that_names_a_field_has_it(root, shop, fields, is_shown):
    with temporary_registry(replacing=[Customer]):
        mcp_tools.register(Customer)(type("Tools", (mcp_tools.ModelTools,), {"fields": fields}))
        assert ("api_key" in result(root, "shop.list_customer")["rows"][0]) == is_shown


def test_an_admin_names_it_apart_from_its_layout(host, root, shop):
    host.register(Customer, fields=["name", "api_key"], mcp_not_secret=["api_key"])
    assert "api_key" in result(root, "shop.list_customer")["rows"][0]


def test_a_users_password_is_hidden_even_if_it_is_named(root, registry):
    mcp_tools.register(User)(type("Tools", (mcp_tools.ModelTools,), {"fields": ["id", "password"]}))
    assert result(root, "auth.list_user")["rows"] == [{"id": root.pk}]
