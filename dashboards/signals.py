from django.dispatch import Signal

# After each mail that the mail server has taken. Arguments: caller, subscription, message, blocks.
subscription_delivered = Signal()
