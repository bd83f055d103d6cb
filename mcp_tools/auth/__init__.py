"""Bearer tokens, and how a request becomes a caller."""
