from django.urls import include, path

from dashboards.pages import DashboardsPage
from dashboards.subscriptions.links import PAGE_PATH, STOP_PATH
from dashboards.views import (
    dashboards,
    favorites,
    filters,
    repeats,
    sharing,
    subscriptions,
    widgets,
)
from dashboards.views.stopping import stop_page

of_a_dashboard = [
    path("render", dashboards.RenderView.as_view(), name="dashboard-render"),
    path("fields", filters.FieldsView.as_view(), name="dashboard-fields"),
    path("choices", filters.ChoicesView.as_view(), name="dashboard-choices"),
    path("widgets", dashboards.PinView.as_view(), name="dashboard-widgets"),
    path("duplicate", dashboards.DuplicateView.as_view(), name="dashboard-duplicate"),
    path("home", dashboards.HomeView.as_view(), name="dashboard-home"),
    path("share", sharing.ShareView.as_view(), name="dashboard-share"),
]
of_a_subscription = [
    path("send", subscriptions.SendView.as_view(), name="subscription-send"),
    path("accept", subscriptions.AcceptView.as_view(), name="subscription-accept"),
    path("stop", subscriptions.StopView.as_view(), name="subscription-stop"),
]
api = [
    path("favorites", favorites.FavoritesView.as_view(), name="favorites"),
    path("favorites/<row_id:id>", favorites.FavoriteView.as_view(), name="favorite"),
    path("favorites/<row_id:id>/run", favorites.FavoriteRunView.as_view(), name="favorite-run"),
    path(
        "favorites/<row_id:id>/allow-repeats",
        repeats.FavoriteRepeatsView.as_view(),
        name="favorite-allow-repeats",
    ),
    path("widgets", widgets.WidgetsView.as_view(), name="widgets"),
    path("widgets/<row_id:id>", widgets.WidgetView.as_view(), name="widget"),
    path("widgets/<row_id:id>/render", widgets.WidgetRenderView.as_view(), name="widget-render"),
    path(
        "widgets/<row_id:id>/allow-repeats",
        repeats.WidgetRepeatsView.as_view(),
        name="widget-allow-repeats",
    ),
    path("dashboards", dashboards.DashboardsView.as_view(), name="dashboards"),
    path("dashboards/<row_id:id>", dashboards.DashboardView.as_view(), name="dashboard"),
    path("dashboards/<row_id:id>/", include(of_a_dashboard)),
    path("share-targets", sharing.ShareTargetsView.as_view(), name="share-targets"),
    path("subscriptions", subscriptions.SubscriptionsView.as_view(), name="subscriptions"),
    path("subscriptions/next", subscriptions.NextView.as_view(), name="subscription-next"),
    path(
        "subscriptions/<row_id:id>", subscriptions.SubscriptionView.as_view(), name="subscription"
    ),
    path("subscriptions/<row_id:id>/", include(of_a_subscription)),
]
urlpatterns = [
    path(PAGE_PATH, DashboardsPage.as_view(), name="dashboards-page"),
    path(f"{STOP_PATH}<slug:key>", stop_page, name="subscription-stop-page"),
    path("embed/v1/", include(api)),
]
