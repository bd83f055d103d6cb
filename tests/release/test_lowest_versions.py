"""The oldest release of each dependency that pyproject.toml allows, all at once."""

import tomllib

import pytest
from django.conf import settings

from tests.release.installed import PACKAGE, Environment, run, uv

pytestmark = pytest.mark.release

ROOT = settings.BASE_DIR

# For each library, some tests that depend on what it does.
SELECTION = [
    "tests/copilot/attachments/test_decoding.py",  # Pillow
    "tests/copilot/attachments/test_spreadsheets.py",  # openpyxl
    "tests/copilot/blocks/test_export.py",  # XlsxWriter
    "tests/copilot/hosts/test_jwt.py",  # PyJWT and cryptography
    "tests/copilot/providers/test_clouds.py",  # the providers' SDKs
    "tests/copilot/test_telemetry.py",  # OpenTelemetry, and whole turns
    "tests/dashboards/subscriptions/test_mail.py",  # Babel and Matplotlib
    "tests/mcp_tools/derived/test_viewsets.py",  # DRF
    "tests/mcp_tools/oauth/test_connections.py",  # Authlib
    "tests/mcp_tools/server/test_official_client.py",  # MCP, and real servers
    "tests/project/test_dependencies.py",  # genai-prices and tzdata
    "tests/serving/test_workers.py",  # Channels and Redis
    "tests/test_library_internals.py",  # Django
]


def test_the_lowest_versions_work(wheel, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    # No test of the selection needs the model's runtime.
    extras = [f"--extra={n}" for n in project["optional-dependencies"] if n not in ("dev", "local")]
    environment, pins = Environment(tmp_path / "venv"), tmp_path / "lowest.txt"
    lowest = ["--resolution=lowest-direct", "--python", environment.python, "--output-file", pins]
    uv("pip", "compile", ROOT / "pyproject.toml", *extras, *lowest)
    environment.install("--requirements", pins, f"{PACKAGE}[dev] @ {wheel.as_uri()}")
    # The first test to import a library also waits for it to be compiled.
    tests = (environment.python, "-m", "pytest", "-q", "--timeout=600", *SELECTION)
    run(*tests, cwd=ROOT, COPILOT_TESTS_REQUIRE_ALL="1")
