import time

import mcp_tools
from config.environment import VAR_DIR
from demo.models import Team


@mcp_tools.tool(namespace="host", risk="low")
def add_team_late(caller):
    """Hangs until the test lets it go, and then writes."""
    while not (VAR_DIR / "go").exists():
        time.sleep(0.05)
    try:
        Team.objects.create(name="Late")
    finally:
        (VAR_DIR / "tried").touch()
