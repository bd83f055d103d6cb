"""Creating, updating and deleting rows, through forms and within the caller's scope."""
