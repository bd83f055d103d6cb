from django.db import models


class Entry(models.Model):
    """Kept in a database of its own, apart from the cards."""

    name = models.CharField(max_length=40)

    def __str__(self):
        return self.name


class Router:
    def db_for_read(self, model, **hints):
        return "books" if model is Entry else None

    db_for_write = db_for_read
