"""A host app with the models that real sites have. Only the fixture `market` exposes them."""
