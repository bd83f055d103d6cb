from django.http import StreamingHttpResponse
from rest_framework.request import Request

from copilot.transports.views import turn_response
from mcp_tools.api import BearerView


class RunView(BearerView):
    entrance = "chat"
    streams = True
    required_scope = None  # a question needs `read` and a decision `approve`

    def post(self, request: Request) -> StreamingHttpResponse:
        # The protocol's models are slow to import, and most sites never use them.
        from ag_ui.core import RunAgentInput

        from copilot.agui.runs import Run

        run = Run(self.caller, self.parse(RunAgentInput))
        return turn_response(request, run.start, run.encode)
