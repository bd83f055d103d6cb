from django.http import StreamingHttpResponse
from rest_framework.request import Request

from copilot.transports.views import TurnView, turn_response


class RunView(TurnView):
    def post(self, request: Request) -> StreamingHttpResponse:
        # The protocol's models are slow to import, and most sites never use them.
        from ag_ui.core import RunAgentInput

        from copilot.agui.runs import Run

        run = Run(self.caller, self.parse(RunAgentInput))
        return turn_response(request, run.start, run.encode)
