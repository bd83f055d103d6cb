from django.apps import apps

OURS = ("copilot.", "dashboards.", "demo.", "mcp_tools.", "usage.")


def test_every_model_declares_its_plural():
    """Otherwise Django adds an "s" to the name, whatever the word and the language."""
    models = [model._meta for model in apps.get_models() if model.__module__.startswith(OURS)]
    assert len(models) > 40
    assert [meta.label for meta in models if "verbose_name_plural" not in meta.original_attrs] == []
