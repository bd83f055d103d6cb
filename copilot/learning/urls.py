from django.urls import path

from copilot.learning import views

urlpatterns = [
    path("api/copilot/feedback", views.FeedbackView.as_view(), name="feedback"),
    path("api/copilot/memories", views.MemoriesView.as_view(), name="memories"),
    path("api/copilot/memories/<row_id:id>", views.MemoryView.as_view(), name="memory"),
    path("api/admin/copilot/learning", views.LearningView.as_view(), name="admin-learning"),
]
