"""Whether a Change makes CI check less. It compares parsed files, and runs nothing."""
