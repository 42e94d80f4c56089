"""What predicts. Fitting emits a description and arrays, and scoring only interprets them."""
