import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class Member(AbstractBaseUser):
    """A user with no username, groups or permissions."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    email = models.EmailField(unique=True)

    USERNAME_FIELD = "email"
    objects = BaseUserManager()


class Stock(models.Model):
    pk = models.CompositePrimaryKey("depot", "article")
    depot = models.CharField(max_length=10)
    article = models.IntegerField()
    worth = models.DecimalField(max_digits=8, decimal_places=2)
    counted_at = models.DateTimeField()

    def __str__(self):
        return self.depot
