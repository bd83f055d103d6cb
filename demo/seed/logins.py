"""The people who can sign in, and what their groups may do."""

from dataclasses import dataclass
from functools import cache

from django.contrib.auth.hashers import check_password, make_password
from django.contrib.auth.models import Group, Permission, User

PASSWORD = "demo"

REPS, MANAGERS = "Sales reps", "Sales managers"
_REPS_MAY = (
    r"^view_(team|rep|product|customer|contact|deal|invoice|invoiceline|payment|task|note)$"
    r"|^(add|change)_(customer|contact|deal|task|note)$"
    r"|^delete_(task|note)$"
)
_PERMISSIONS = {REPS: _REPS_MAY, MANAGERS: r"^(?!(add|change|delete)_(team|rep)$)"}


@dataclass(frozen=True)
class Login:
    username: str
    name: str
    group: str | None
    role: str
    is_staff: bool = True


LOGINS = [
    Login("ana", "Ana Souza", REPS, "sales rep: own customers, e-mails and phones masked"),
    Login("bruno", "Bruno Lima", REPS, "sales rep: other customers than Ana's"),
    Login("carla", "Carla Mendes", REPS, "sales rep: the site only, no admin", is_staff=False),
    Login("manager", "Marta Reis", MANAGERS, "sales manager: every customer, nothing masked"),
    Login("admin", "Alex Moreira", None, "superuser"),
]


def create_logins() -> None:
    """Add the groups and users that are missing. Those that exist are left as they are."""
    for name, pattern in _PERMISSIONS.items():
        group, created = Group.objects.get_or_create(name=name)
        if created:
            group.permissions.set(
                Permission.objects.filter(content_type__app_label="demo", codename__regex=pattern)
            )
            # Staff need none of these, but Carla is not staff.
            copilot = Permission.objects.filter(content_type__app_label="copilot_mcp")
            group.permissions.add(*copilot.filter(content_type__model="features"))
    password = make_password(PASSWORD)  # once, as hashing is slow by design
    for login in LOGINS:
        first_name, last_name = login.name.split()
        user, created = User.objects.get_or_create(
            username=login.username,
            defaults={
                "first_name": first_name,
                "last_name": last_name,
                "email": f"{login.username}@harbor.example",
                "password": password,
                "is_staff": login.is_staff,
                "is_superuser": login.group is None,
            },
        )
        if created and login.group:
            user.groups.add(Group.objects.get(name=login.group))


def describe_logins() -> str:
    """A table for the terminal, which gives the password only where it still works."""
    hashes = dict(
        User.objects.filter(username__in=[login.username for login in LOGINS]).values_list(
            "username", "password"
        )
    )
    works = cache(lambda encoded: check_password(PASSWORD, encoded))
    rows = [("Username", "Password", "")] + [
        (login.username, PASSWORD if works(hashes[login.username]) else "(changed)", login.role)
        for login in LOGINS
        if login.username in hashes
    ]
    return "\n".join(f"  {name:<10}{password:<11}{role}".rstrip() for name, password, role in rows)
