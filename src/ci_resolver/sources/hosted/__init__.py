"""A pull request as a source: its evidence comes from CI."""
