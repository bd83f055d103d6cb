"""What the copilot remembers of each user: what they asked it to, and what they keep deciding."""
