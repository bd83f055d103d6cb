from django.urls import path

from copilot.agui.views import RunView

urlpatterns = [path("api/copilot", RunView.as_view(), name="ag-ui")]
