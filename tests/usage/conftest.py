import pytest


@pytest.fixture
def ana(django_user_model):
    return django_user_model.objects.create_user("ana")


@pytest.fixture
def bob(django_user_model):
    return django_user_model.objects.create_user("bob")
