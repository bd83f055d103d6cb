"""Makes `copilot/openapi.yaml`: `manage.py spectacular --validate --file copilot/openapi.yaml`.

Paths, methods, bodies and query strings come from the views. What they answer is described here,
and the tests hold a running server to it.
"""
