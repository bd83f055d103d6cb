"""`BENCH_MORE_MODELS` further exposed models, which the standard turn never reads."""

import os

from django.db import models

import mcp_tools


class Filler(mcp_tools.ModelTools):
    fields = "__all__"

    def permission_for(self, verb):
        return "demo.view_task"


for number in range(int(os.environ.get("BENCH_MORE_MODELS", 0))):
    fields = {f"field_{n}": models.CharField(max_length=50) for n in range(8)}
    model = type(f"Record{number}", (models.Model,), {"__module__": __name__, **fields})
    mcp_tools.register(model)(Filler)
