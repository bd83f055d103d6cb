"""Tools that call a DRF viewset in this process, as the user."""
