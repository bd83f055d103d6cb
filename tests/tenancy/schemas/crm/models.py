from django.db import models


class Lead(models.Model):
    name = models.CharField(max_length=40)
    stage = models.CharField(max_length=40, default="new")

    def __str__(self):
        return self.name
