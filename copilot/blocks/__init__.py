"""Charts and tables as a query plus a mapping, which the server fills for whoever is looking."""
