from copilot.preferences.models import ProviderFailure
from copilot.providers.errors import ProviderError
from mcp_tools import Caller
from usage.models import ModelCall


def record_failure(caller: Caller, call: ModelCall, error: ProviderError) -> None:
    row = ProviderFailure.objects.create(
        user_id=caller.user.pk,
        tenant=caller.tenant,
        provider=call.provider,
        model=call.model,
        code=error.code,
        status=error.status,
        detail=error.detail,
        request_id=error.request_id,
    )
    ProviderFailure.objects.filter(pk__lte=row.pk - ProviderFailure.KEPT).delete()
