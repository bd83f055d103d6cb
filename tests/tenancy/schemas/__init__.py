"""A host on django-tenants: a PostgreSQL schema for each tenant, chosen by the domain."""
