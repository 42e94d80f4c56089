"""The plots, the HTML page and the summary that scripts read."""
