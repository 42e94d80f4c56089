"""What may flatter a model: ids, leaks, copies and time; and the split that guards against it."""
