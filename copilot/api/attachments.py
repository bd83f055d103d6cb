from django.http import Http404, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot import conf
from copilot.attachments.images import store_image
from copilot.attachments.models import Attachment
from mcp_tools.api import BearerView, JsonAnswer, json_response, operation
from mcp_tools.api.http import too_large
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.internals.drf import http_request

MULTIPART_OVERHEAD_BYTES = 16 * 1024


class UploadForm(TypedDict):
    file: bytes


class AttachmentJson(TypedDict):
    id: str


class UploadView(BearerView):
    tag = "Chat"

    @operation("uploadImage", body=UploadForm, body_type="multipart/form-data")
    def post(self, request: Request) -> JsonAnswer[AttachmentJson]:
        """Store one image, sent as a multipart form."""
        self.caller.require(Feature.ATTACH_FILES)  # before the body is read
        limit = conf.MAX_IMAGE_BYTES.get()
        declared = request.META.get("CONTENT_LENGTH", "")
        if declared.isdigit() and int(declared) > limit + MULTIPART_OVERHEAD_BYTES:
            raise too_large(conf.MAX_IMAGE_BYTES)
        try:
            files = [file for _name, files in http_request(request).FILES.lists() for file in files]
        except MultiPartParserError:
            files = []
        if len(files) != 1:
            raise Refusal("bad_request", _("Send one image, as a multipart form."))
        data = files[0].read(limit + 1)
        if len(data) > limit:
            raise too_large(conf.MAX_IMAGE_BYTES)
        return json_response({"id": str(store_image(self.caller, data).pk)})


class DownloadView(BearerView):
    tag = "Chat"

    @operation("getImage", answer_type="image/*")
    def get(self, request: Request, id: str) -> HttpResponse:
        """One of the caller's own images."""
        try:
            attachment = Attachment.objects.of(self.caller).with_ids([id]).get()
            with attachment.open() as file:
                content = file.read()
        except (Attachment.DoesNotExist, FileNotFoundError):
            raise Http404 from None
        headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
        return HttpResponse(content, content_type=attachment.media_type, headers=headers)
