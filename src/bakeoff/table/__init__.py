"""Tables: reading them, typing their values, and deriving columns."""
