"""A host that differs from the runnable project in every way that a host may."""
