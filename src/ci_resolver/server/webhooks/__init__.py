"""Deliveries from the forges. Each is only a reason to look: no address and no result is taken from one."""
