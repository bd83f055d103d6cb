"""Which tools and models the language model is told of, and how it finds the rest."""
