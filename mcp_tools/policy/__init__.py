"""Which tools and tables a caller gets: their permissions, and the operator's rules."""
