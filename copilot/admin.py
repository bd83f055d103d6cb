"""The admin's pages. Each is defined beside its model."""

import copilot.console.admin
import copilot.console.quota_admin
import copilot.console.review_queue
import copilot.outside.admin
import copilot.preferences.admin
import copilot.privacy.admin
import copilot.verified.admin  # noqa: F401
