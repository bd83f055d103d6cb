from django.urls import path

from copilot.blocks.views import ChoicesView, ExportView, ModelsView, ModelView, RunAllView, RunView

urlpatterns = [
    path("embed/v1/blocks/run", RunView.as_view(), name="run-block"),
    path("embed/v1/blocks/run-all", RunAllView.as_view(), name="run-blocks"),
    path("embed/v1/blocks/choices", ChoicesView.as_view(), name="filter-choices"),
    path("embed/v1/blocks/export", ExportView.as_view(), name="export-block"),
    path("embed/v1/blocks/models", ModelsView.as_view(), name="block-models"),
    path("embed/v1/blocks/models/<str:name>", ModelView.as_view(), name="block-model"),
]
