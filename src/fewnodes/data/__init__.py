"""Shipped sets, readers of tables and records, scaling, lags and splits."""
