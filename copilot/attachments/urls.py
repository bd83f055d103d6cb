from django.urls import path

from copilot.attachments.views import DownloadView, UploadView

urlpatterns = [
    path("embed/v1/attachments", UploadView.as_view(), name="attachments"),
    path("embed/v1/attachments/<str:id>", DownloadView.as_view(), name="attachment"),
]
