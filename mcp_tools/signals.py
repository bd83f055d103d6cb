from django.dispatch import Signal

# After every call of a tool, refusals too. Arguments: caller, origin, outcome.
tool_called = Signal()
