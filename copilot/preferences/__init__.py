"""Which model is used: what the operator has set, and what each user has chosen."""
