"""Score a file, and check it against the rows that the model was trained on."""
