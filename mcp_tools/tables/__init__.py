"""A model as one caller sees it: its manifest, its columns, its masks and its rows."""
