"""Which data tools the model is told of, and how it finds the rest on a large site."""

from copilot.discovery.offer import offered_tools

__all__ = ["offered_tools"]
