"""What is held on a subject, in an operator's words, and how much of it an erasure deletes."""

from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from copilot.privacy.erase import kept_rows
from copilot.privacy.subjects import Subject, querysets_of

# The other tables hold parts of these, such as a dashboard's layout, or counters.
NAMES = {
    "copilot.Conversation": _("Conversations"),
    "copilot.Turn": _("Questions with their answers"),
    "copilot.Attachment": _("Images and files"),
    "copilot.Rating": _("Ratings of answers"),
    "copilot.ReviewRequest": _("Questions sent for review"),
    "copilot.Memory": _("Memories"),
    "copilot_mcp.Proposal": _("Approval cards"),
    "copilot.Signal": _("Decisions that the copilot learns from"),
    "copilot_dashboards.Favorite": _("Favourites"),
    "copilot_dashboards.Dashboard": _("Dashboards"),
    "copilot_dashboards.Widget": _("Widgets"),
    "copilot_dashboards.Share": _("Access to shared dashboards"),
    "copilot_dashboards.Subscription": _("Subscriptions and alerts"),
    "copilot_dashboards.Recipient": _("Places on subscriptions' mailing lists"),
    "copilot.VerifiedQuestion": _("Verified questions"),
    "copilot_mcp.MetricDefinition": _("Metrics"),
    "copilot_mcp.Token": _("Tokens and connected apps"),
    "copilot.ProviderConfig": _("Own providers, keys and consents"),
    "copilot.Preferences": _("The tenant's preferences and keys"),
    "copilot.McpServer": _("Outside MCP servers"),
    "copilot_usage.QuotaRule": _("Quota rules"),
    "copilot_mcp.AuditEntry": _("Entries of the audit log"),
    "copilot.ProviderFailure": _("Providers' error messages"),
    "copilot.Failover": _("Changes of model after a failure"),
    "copilot_usage.ModelCall": _("Model calls and their cost"),
    "copilot_usage.DailyUsage": _("Daily totals of spend"),
}


@dataclass(frozen=True)
class Line:
    name: str
    held: int
    kept: int  # with no name on them

    @property
    def deleted(self) -> int:
        return self.held - self.kept


def inventory(subject: Subject) -> list[Line]:
    tables = {rows.model._meta.label: rows for rows in querysets_of(subject)}
    return [
        Line(str(name), held, kept_rows(tables[label], subject).count())
        for label, name in NAMES.items()
        if label in tables and (held := tables[label].count())
    ]
