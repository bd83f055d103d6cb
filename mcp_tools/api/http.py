"""Reading a request's JSON, and answering with JSON or with an error."""

import logging
from collections.abc import Callable
from typing import Annotated, Any, Generic, NotRequired, TypeVar

import pydantic
from django.core.exceptions import DisallowedHost, PermissionDenied, RequestDataTooBig
from django.db import connections, transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _
from pydantic import Field
from pydantic.alias_generators import to_camel
from rest_framework import exceptions
from typing_extensions import TypedDict

from mcp_tools import conf
from mcp_tools.encoding import dumps, is_storable
from mcp_tools.errors import BadRequest, Refusal
from mcp_tools.setting import Setting

Parsed = TypeVar("Parsed", bound=pydantic.BaseModel)
Data = TypeVar("Data")
View = TypeVar("View", bound=Callable[..., Any])
logger = logging.getLogger("mcp_tools")


class Body(pydantic.BaseModel):
    """A request's JSON, whose names are camelCase."""

    model_config = pydantic.ConfigDict(alias_generator=to_camel, protected_namespaces=())


class ErrorJson(TypedDict):
    error: Annotated[str, Field(description="A code, such as `not_found`")]
    message: Annotated[str, Field(description="For people, in the user's language")]
    retryAfter: NotRequired[Annotated[int, Field(description="In seconds")]]


class JsonAnswer(HttpResponse, Generic[Data]):
    """A response whose JSON is a `Data`. mypy checks that, so nothing is validated at run time."""


def never_atomic(view: View) -> View:
    """Exempt a view from `ATOMIC_REQUESTS` on every database."""
    for alias in connections:
        view = transaction.non_atomic_requests(alias)(view)
    return view


def read_body(request: HttpRequest, limit: Setting[int] = conf.MAX_BODY_BYTES) -> bytes:
    """The body, or a 413 that names the setting `limit`, before more than that is read."""
    declared = request.META.get("CONTENT_LENGTH") or "0"
    if not declared.isdigit() or int(declared) <= limit.get():
        body = request.read(limit.get() + 1)
        if len(body) <= limit.get():
            return body
    raise too_large(limit)


def site_url_of(request: HttpRequest) -> str:
    """Its scheme and host, or nothing for a host that `ALLOWED_HOSTS` does not name."""
    try:
        return f"{request.scheme}://{request.get_host()}"
    except DisallowedHost:
        return ""


def too_large(limit: Setting[int] = conf.MAX_BODY_BYTES) -> Refusal:
    message = _("The request is larger than %(limit)d bytes (%(setting)s).")
    return Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name}, 413)


def parse_json(shape: type[Parsed], body: bytes) -> Parsed:
    try:
        parsed = shape.model_validate_json(body or b"{}")
    except pydantic.ValidationError as error:
        raise BadRequest(error) from None
    if b"\\u0000" in body and not is_storable(parsed.model_dump()):
        raise Refusal("bad_request", _("The request holds a NUL character."))
    return parsed


def as_refusal(exception: Exception) -> Refusal:
    match exception:
        case Refusal():
            return exception
        case Http404():
            return Refusal("not_found", _("There is nothing here."), 404)
        case PermissionDenied():
            return Refusal("not_permitted", _("You do not have permission to do this."), 403)
        case RequestDataTooBig():
            return too_large()
        case exceptions.APIException():
            return Refusal(exception.default_code, str(exception.detail), exception.status_code)
    logger.error("A request failed.", exc_info=exception)
    return Refusal("server_error", _("Something went wrong on the server. Try again."), 500)


def refusal_response(refusal: Refusal) -> HttpResponse:
    response = json_response(refusal.as_json(), refusal.status)
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if "retryAfter" in refusal.details:
        response["Retry-After"] = str(refusal.details["retryAfter"])
    return response


def json_response(data: Data, status: int = 200) -> JsonAnswer[Data]:
    return JsonAnswer(dumps(data), status=status, content_type="application/json")


def download_headers(title: str, ending: str, media_type: str) -> dict[str, str]:
    """They make a browser save the response, under a name that is made from the title."""
    name = (slugify(title, allow_unicode=True)[:80] or "export") + ending
    disposition = str(content_disposition_header(True, name))
    return {"Content-Type": media_type, "Content-Disposition": disposition}
