"""All that depends on the private names of Django and DRF, and on the inside of a `Query`.

When one of those libraries changes, `tests/test_library_internals.py` says what to mend here.
"""
