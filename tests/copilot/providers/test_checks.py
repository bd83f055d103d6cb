import subprocess
import sys

import pytest
from django.core.checks import run_checks


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, []),
        ({"OPENAI_API_KEY": "key"}, []),
        ({"COPILOT_PROVIDER": "openai"}, ["copilot.W201"]),
        ({"COPILOT_API_KEY": "for whom?"}, ["copilot.W201"]),
        ({"COPILOT_ALLOWED_PROVIDERS": ["opnai"]}, ["copilot.E202"]),
        ({"COPILOT_PROVIDER_URLS": ["openai=localhost:8000"]}, ["copilot.E203"]),
        ({"COPILOT_FREE_MODELS": ["x/paid"]}, ["copilot.W204"]),
        ({"COPILOT_ENCRYPTION_KEYS": ["short"]}, ["copilot.W205"]),
        ({"COPILOT_PROVIDER_HEADERS": ["anthropic=no-value"]}, ["copilot.E207"]),
        ({"COPILOT_PROVIDER_HEADERS": ["antropic=a: b"]}, ["copilot.E202"]),
        ({"COPILOT_PROVIDER": "bedrock"}, ["copilot.W201"]),
        ({"AZURE_OPENAI_ENDPOINT": "for another use", "AWS_REGION": "eu-west-1"}, []),
        ({"COPILOT_PROXY": True}, ["copilot.W206"]),
    ],
)
def test_a_mistake_in_the_settings_is_named(settings, values, expected):
    for name, value in values.items():
        setattr(settings, name, value)
    assert [problem.id for problem in run_checks(tags=["copilot_providers"])] == expected


def test_starting_django_imports_no_sdk():
    code = (
        "import sys, django; django.setup(); import copilot.urls;"
        "print({'anthropic', 'openai', 'aiohttp', 'botocore', 'openpyxl'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "set()"
