"""How a repository is checked: its CI files, task runners and scripts, and which of its files are verification."""
