"""The operator's pages for export and erasure."""

from collections.abc import Generator, Iterable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import router, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from copilot.api.download import attachment
from copilot.preferences.admin import confined_to
from copilot.privacy.erase import erase
from copilot.privacy.export import export
from copilot.privacy.forms import ErasureForm, SubjectForm
from copilot.privacy.inventory import inventory
from copilot.privacy.models import ERASE, EXPORT, PersonalData
from copilot.privacy.subjects import Subject
from mcp_tools import Caller
from mcp_tools.audit import log
from mcp_tools.audit.models import AuditEntry
from mcp_tools.tools.base import Call

CHUNK_BYTES = 64 * 1024


@admin.register(PersonalData)
class PersonalDataAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("", guard(self.find_view), name="copilot_personaldata_changelist"),
            path("export/", guard(self.export_view), name="copilot_personaldata_export"),
            path("erase/", guard(self.erase_view), name="copilot_personaldata_erase"),
        ]

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": self.has_view_permission(request)}

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(EXPORT) or request.user.has_perm(ERASE)

    def find_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return self._page(request, "find", _("Personal data"), _subject_form(request))

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        if not request.user.has_perm(EXPORT):
            raise PermissionDenied
        form = _subject_form(request)
        if request.method != "POST" or not form.is_valid():
            return self.find_view(request)
        _audit(request, "export_personal_data", form.subject)
        chunks, title = _in_chunks(export(form.subject)), f"copilot {_name_of(form.subject)}"
        return attachment(request, chunks, title, ".json", "application/json")

    def erase_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm(ERASE):
            raise PermissionDenied
        form = _subject_form(request)
        if not form.is_valid() or form.subject.user == request.user:
            return self.find_view(request)
        name = _name_of(form.subject)
        confirming = ErasureForm(request.POST if request.method == "POST" else None, name)
        if not confirming.is_valid():
            title = _("Erase the data of “%(name)s”?") % {"name": name}
            return self._page(request, "erase", title, form, confirming=confirming)
        with transaction.atomic(router.db_for_write(AuditEntry)):
            erase(form.subject)
            _audit(request, "erase_personal_data", form.subject)
        self.message_user(request, _("The data of “%(name)s” was erased.") % {"name": name})
        return redirect(f"{self.admin_site.name}:copilot_personaldata_changelist")

    def _page(
        self, request: HttpRequest, page: str, title: str, form: SubjectForm, **extra: Any
    ) -> HttpResponse:
        request.current_app = self.admin_site.name
        context = {
            **self.admin_site.each_context(request),
            "title": title,
            "opts": self.opts,
            "form": form,
            "may_export": request.user.has_perm(EXPORT),
            "may_erase": request.user.has_perm(ERASE),
            **extra,
        }
        if form.is_valid():
            subject = form.subject
            context |= {
                "subject": subject,
                "name": _name_of(subject),
                "lines": inventory(subject),
                "is_own": subject.user == request.user,
            }
        return TemplateResponse(request, f"admin/copilot/personaldata/{page}.html", context)


def _subject_form(request: HttpRequest) -> SubjectForm:
    return SubjectForm(request.GET or None, confined_to(request))


def _name_of(subject: Subject) -> str:
    return str(subject.tenant if subject.user is None else subject.user.get_username())


def _audit(request: HttpRequest, action: str, subject: Subject) -> None:
    """The entry is the operator's, and so outlasts the erasure. It has the user's id, no name."""
    user = subject.user and str(subject.user.pk)
    tenant = (user and subject.tenant) or ""  # an erased tenant is left with no rows
    caller = Caller(request.user, tenant, entrance="admin")
    log.record(Call(caller, action, {"user": user, "tenant": subject.tenant}))


def _in_chunks(pieces: Iterable[str]) -> Generator[bytes]:
    """Under ASGI each chunk costs a change of threads, which is too much for each row."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece.encode()
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
