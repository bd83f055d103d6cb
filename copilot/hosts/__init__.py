"""Pages and identity providers that are not this Django site."""
