"""From out-of-fold predictions to a stored model, and from held-out rows to a verdict."""
