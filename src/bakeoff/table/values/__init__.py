"""From raw cells to numbers, dates, categories and text."""
