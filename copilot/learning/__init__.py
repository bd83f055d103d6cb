"""What the copilot remembers of each user: what they asked it to, and what they keep deciding.

Approving or cancelling a card counts as a decision, even if the write then fails. A decision on the
card of `save_memory` does not count.
"""
