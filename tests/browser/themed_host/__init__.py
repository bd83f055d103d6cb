"""A host unlike the demo: Unfold, a URL prefix, and hashed static files on another origin."""
