"""From a file to typed training and held-out rows."""
