"""The base of every Bearer route, and the routes for tools."""

from mcp_tools.api import converters
from mcp_tools.api.base import ApiView, BearerView
from mcp_tools.api.http import Body, json_response

__all__ = ["ApiView", "BearerView", "Body", "converters", "json_response"]
