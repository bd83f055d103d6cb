import pytest

from copilot.providers import local


@pytest.fixture(scope="session", autouse=True)
def _model_on_disk(request):
    if "real_model" not in request.config.option.markexpr:
        pytest.skip("it needs a download of 7 GB: run `make test-model`")
    if not local.is_installed():
        pytest.skip("the extra `local` is not installed")
    local.download(local.DEFAULT_MODEL)
