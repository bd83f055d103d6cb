import atexit
import time

from django.core.asgi import get_asgi_application

application = get_asgi_application()

import copilot.turns.shutdown  # noqa: E402, F401

# An error tracker takes as long to flush. Its hook runs before ours, as it is registered later.
atexit.register(time.sleep, 0.3)
