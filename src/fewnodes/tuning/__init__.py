"""`search` and `Search`, which drive any method, and our own method, lean."""
