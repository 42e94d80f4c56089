"""From typed columns to the matrix that each kind of estimator wants."""
