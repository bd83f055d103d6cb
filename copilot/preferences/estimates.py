"""How many tokens a prompt has, before its provider has counted them."""

from pydantic_core import to_json

from copilot.agent.messages import Message, UserMessage
from copilot.agent.model import ModelRequest
from copilot.agent.trimming import size_of

CHARS_PER_TOKEN = 4
CHARS_PER_TOOL_SCHEMA = 400  # typical
MAX_TOKENS_PER_IMAGE = 5000
MAX_TOKENS_ADDED = 1000  # a provider's own instructions on calling tools


def estimate_prompt(request: ModelRequest) -> int:
    """The likely number, which is charged if the provider never reports one."""
    tools = sum(len(tool.description) + CHARS_PER_TOOL_SCHEMA for tool in request.tools)
    return (len(request.system) + tools + sum(map(size_of, request.messages))) // CHARS_PER_TOKEN


def max_prompt(request: ModelRequest) -> int:
    """The number that it cannot pass: in any language, a token of text is at least a byte."""
    fixed = len(to_json([request.system, request.output_schema]))
    tools = sum(tool.size for tool in request.tools)
    return fixed + tools + sum(map(_max_tokens, request.messages)) + MAX_TOKENS_ADDED


def _max_tokens(message: Message) -> int:
    if isinstance(message, UserMessage):
        return len(to_json(message.content)) + len(message.images) * MAX_TOKENS_PER_IMAGE
    return len(to_json(message))
