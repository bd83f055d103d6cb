from django.dispatch import Signal

# Once a turn is stored, and once it has ended. Arguments: caller, turn.
turn_started = Signal()
turn_finished = Signal()
