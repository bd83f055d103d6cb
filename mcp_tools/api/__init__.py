"""The base of every Bearer route, and the routes for tools."""

from mcp_tools.api import converters
from mcp_tools.api.base import ApiView, BearerView
from mcp_tools.api.http import Body, JsonAnswer, json_response
from mcp_tools.api.operations import described_as, operation

__all__ = [
    "ApiView",
    "BearerView",
    "Body",
    "JsonAnswer",
    "converters",
    "described_as",
    "json_response",
    "operation",
]
