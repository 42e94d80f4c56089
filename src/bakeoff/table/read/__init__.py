"""From files and frames to raw cells."""
