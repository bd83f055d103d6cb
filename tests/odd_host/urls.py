from django.urls import include, path

urlpatterns = [path("tools/ai/", include("copilot.urls"))]
