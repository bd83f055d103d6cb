"""`query_metrics`: a question in the words of the Django models, compiled to SQL."""
