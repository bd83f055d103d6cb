from django.urls import path

from mcp_tools.approvals.links import ROUTE
from mcp_tools.approvals.views import approval_page

urlpatterns = [path("embed/approve/<slug:id>/", approval_page, name=ROUTE)]
