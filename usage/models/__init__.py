from usage.models.ledger import ModelCall, ModelPrice
from usage.models.quotas import Lock, QuotaAlert, QuotaRule, RateWindow
from usage.models.rollups import DailyUsage, Tally

__all__ = [
    "DailyUsage",
    "Lock",
    "ModelCall",
    "ModelPrice",
    "QuotaAlert",
    "QuotaRule",
    "RateWindow",
    "Tally",
]
