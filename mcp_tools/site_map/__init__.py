"""A caller's models in a few words each, so that a language model can use `query_metrics`."""
