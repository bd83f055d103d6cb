from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError

from copilot.blocks.boards import working_filters
from copilot.blocks.run import run_spec
from copilot.verified.badges import is_current
from copilot.verified.models import VerifiedQuestion
from dashboards.models import Dashboard, Favorite, Share, Widget
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.internals.batches import in_batches
from mcp_tools.management.base import format_table
from mcp_tools.runtime import wait_for

Saved = Widget | Favorite | Dashboard | VerifiedQuestion


class Command(BaseCommand):
    help = "Run every widget, favourite, filter and verified question, and list what fails."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", help="Check only this tenant's.")

    def handle(self, *args: Any, tenant: str | None, **options: Any) -> None:
        broken, checked, skipped = [], 0, 0
        for saved in _everything(tenant):
            if (caller := _someone_who_sees(saved)) is None:
                skipped += 1
                continue
            checked += 1
            try:
                _run(caller, saved)
            except Refusal as refusal:
                who = [caller.user.get_username(), saved.tenant]
                title = saved.question if isinstance(saved, VerifiedQuestion) else saved.title
                broken.append([saved._meta.model_name, saved.pk, title, *who, refusal])
                continue
            if isinstance(saved, VerifiedQuestion) and not is_current(caller, saved):
                self.stdout.write(f"Verify “{saved.question}” again: a metric in it has changed.")
        if skipped:
            self.stdout.write(f"Skipped {skipped} that no active user sees.")
        if broken:
            header = ["kind", "id", "title", "run as", "tenant", "error"]
            self.stdout.write(format_table(header, broken))
            raise CommandError(f"{len(broken)} of {checked} failed.")
        self.stdout.write(f"Checked {checked}. None is broken.")


def _everything(tenant: str | None) -> Iterator[Saved]:
    with_filters = Dashboard.objects.exclude(filters=[])
    for rows in (Widget.objects, Favorite.objects, with_filters, VerifiedQuestion.objects):
        yield from rows.filter(**{} if tenant is None else {"tenant": tenant}).order_by("pk")


def _run(caller: Caller, saved: Saved) -> None:
    if isinstance(saved, Dashboard):
        wait_for(working_filters(caller, saved.load_filters(), origin="check_widgets"))
    else:
        wait_for(run_spec(caller, saved.load(), origin="check_widgets"))


def _someone_who_sees(saved: Saved) -> Caller | None:
    callers = (
        Caller(user, saved.tenant, entrance="widget", is_vouched_for=True)
        for user in _users(saved)
        if user
    )
    return next((caller for caller in callers if caller.is_admitted), None)


def _users(saved: Saved) -> Iterable[Any]:
    """The owner, and then those who would still look at it if the owner had left."""
    if isinstance(saved, VerifiedQuestion):
        yield saved.verified_by
        users = get_user_model()._default_manager
        if hasattr(users.model, "is_superuser"):
            yield from (user for user in in_batches(users.all(), 1000) if user.is_superuser)
        return
    yield saved.user
    if isinstance(saved, Favorite):
        return
    path = "dashboard" if isinstance(saved, Dashboard) else "dashboard__placements__widget"
    for share in Share.objects.filter(**{path: saved}):
        members = getattr(share.group, "user_set", None)
        yield from members.order_by("pk") if members else [share.user]
