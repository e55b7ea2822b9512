"""Where Changes live and evidence comes from."""
