from django.dispatch import Signal

# Sent when spend reaches 80% and 100% of a limit: once for each limit, account and period.
# Arguments: rule, spender, percent (80 or 100), metric ("tokens" or "cost"), used, limit.
quota_threshold_reached = Signal()
