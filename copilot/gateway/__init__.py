"""One installation lends its model to another. Both ends are here."""
