"""The oldest release of each dependency that pyproject.toml allows, all at once."""

import sys
import tomllib

import pytest

from tests.release.test_install import ROOT, run

pytestmark = pytest.mark.release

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


def test_the_lowest_versions_work(tmp_path):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    # The model's runtime is too large to install twice.
    wanted = [f"--extra={name}" for name in extras if name not in ("dev", "local")]
    python, pins = tmp_path / "venv/bin/python", tmp_path / "lowest.txt"

    def uv(*arguments):
        run(sys.executable, "-m", "uv", "--system-certs", *arguments, cwd=ROOT)

    uv("venv", "--python", sys.executable, tmp_path / "venv")
    lowest = ["--resolution=lowest-direct", "--python", python, "--output-file", pins]
    uv("pip", "compile", "pyproject.toml", *wanted, *lowest)
    uv("pip", "install", "--python", python, "-r", pins, ".[dev]")
    run(python, "-m", "pytest", "-q", *SELECTION, cwd=ROOT, COPILOT_TESTS_REQUIRE_ALL="1")
