"""What is predicted, and how predictions are scored and turned into decisions."""
