from django.dispatch import Signal

# After every call of a tool, refusals too. Arguments: caller, origin, outcome.
tool_called = Signal()

# Once for each card, when a decision gives it its final status, and after any write has committed.
# Arguments: caller, proposal, decision.
proposal_decided = Signal()
