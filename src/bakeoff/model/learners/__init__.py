"""The table of models, and one adapter per learning library."""
