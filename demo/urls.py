from django.apps import apps
from django.conf import settings
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from demo import views

app_name = "demo"
urlpatterns = [
    path("", views.overview, name="overview"),
    path("customers/<int:pk>/", views.customer, name="customer"),
    path("invoices/<int:pk>/", views.invoice, name="invoice"),
    path("login/", LoginView.as_view(template_name="demo/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
]

if settings.EMAIL_BACKEND == "demo.mailbox.Backend":
    urlpatterns += [
        path("mail/", views.mail, name="mail"),
        path("mail/<int:name>/", views.one_mail, name="one-mail"),
    ]

if apps.is_installed("dashboards"):
    from dashboards.conf import is_enabled

    if is_enabled():
        urlpatterns.append(path("dashboards/", views.dashboards, name="dashboards"))
