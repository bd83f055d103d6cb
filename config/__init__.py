"""The runnable project around the four apps. It is not part of the wheel."""

from config.celery import app as celery_app

__all__ = ["celery_app"]
