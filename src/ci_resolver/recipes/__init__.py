"""Known fixes that need no model."""
