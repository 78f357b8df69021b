"""What every method shares: the estimator and its one fit, preprocessing, calibration and storage."""
