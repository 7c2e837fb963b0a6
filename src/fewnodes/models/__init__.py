"""Models for the data that users bring: estimators, the forecaster and the model file."""
