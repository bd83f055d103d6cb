from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from pydantic import ValidationError
from rest_framework.request import Request

from copilot import conf
from copilot.attachments.files import AttachmentJson, file_json, store_file
from copilot.attachments.images import store_image
from copilot.attachments.models import Attachment
from copilot.attachments.spreadsheets.questions import Answers
from copilot.blocks.export import XLSX_TYPE
from mcp_tools.api import BearerView, JsonAnswer, json_response, operation
from mcp_tools.api.http import too_large
from mcp_tools.errors import BadRequest, Refusal
from mcp_tools.features import Feature
from mcp_tools.internals.drf import http_request
from mcp_tools.setting import Setting

MULTIPART_OVERHEAD_BYTES = 16 * 1024
# The last two are refused with advice.
SPREADSHEET_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
SPREADSHEET_TYPES = ("text/csv", XLSX_TYPE)


class UploadForm(Answers):
    file: bytes


class UploadView(BearerView):
    tag = "Chat"

    @operation("uploadImage", body=UploadForm, body_type="multipart/form-data")
    def post(self, request: Request) -> JsonAnswer[AttachmentJson]:
        """Store one image, or the tables of one CSV or XLSX file, sent as a multipart form."""
        self.caller.require(Feature.ATTACH_FILES)  # before the body is read
        largest = max(conf.MAX_IMAGE_BYTES, conf.MAX_FILE_BYTES, key=lambda limit: limit.get())
        declared = request.META.get("CONTENT_LENGTH", "")
        if declared.isdigit() and int(declared) > largest.get() + MULTIPART_OVERHEAD_BYTES:
            message = _(
                "An image can have %(image)d bytes (%(for_image)s), "
                "and a spreadsheet %(file)d bytes (%(for_file)s)."
            )
            image, file = conf.MAX_IMAGE_BYTES, conf.MAX_FILE_BYTES
            limits = {
                "image": image.get(),
                "for_image": image.name,
                "file": file.get(),
                "for_file": file.name,
            }
            raise Refusal("too_large", message % limits, 413)
        form = http_request(request)
        try:
            uploads = [upload for _name, uploads in form.FILES.lists() for upload in uploads]
        except MultiPartParserError:
            uploads = []
        if len(uploads) != 1:
            raise Refusal("bad_request", _("Send one image or file, as a multipart form."))
        [upload] = uploads
        if not _is_spreadsheet(upload):
            content = _read(upload, conf.MAX_IMAGE_BYTES)
            return json_response({"id": str(store_image(self.caller, content).pk)})
        try:
            answers = Answers.model_validate(form.POST.dict())
        except ValidationError as error:
            raise BadRequest(error) from None
        content = _read(upload, conf.MAX_FILE_BYTES)
        return json_response(
            file_json(store_file(self.caller, upload.name or "", content, answers))
        )


def _is_spreadsheet(upload: "UploadedFile[bytes]") -> bool:
    """Any text could be read as CSV, so the name or the declared type must say that it is."""
    is_named = (upload.name or "").lower().endswith(SPREADSHEET_ENDINGS)
    return is_named or upload.content_type in SPREADSHEET_TYPES


def _read(upload: "UploadedFile[bytes]", limit: Setting[int]) -> bytes:
    if (upload.size or 0) > limit.get():
        raise too_large(limit)
    return bytes(upload.read())


class DownloadView(BearerView):
    tag = "Chat"

    @operation("getImage", answer_type="image/*")
    def get(self, request: Request, id: str) -> HttpResponse:
        """One of the caller's own images, or as JSON what the upload of a file answered."""
        try:
            attachment = Attachment.objects.of(self.caller).with_ids([id]).get()
            if attachment.is_file:
                return json_response(file_json(attachment))
            with attachment.open() as file:
                content = file.read()
        except (Attachment.DoesNotExist, FileNotFoundError):
            raise Http404 from None
        headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
        return HttpResponse(content, content_type=attachment.media_type, headers=headers)
