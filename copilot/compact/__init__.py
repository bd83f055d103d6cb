"""The `compact` profile: a small model drafts a query, and the server does all the rest."""
