"""Tools, and the one function that runs them."""
