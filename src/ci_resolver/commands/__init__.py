"""What the commands do, apart from how they are asked for or shown."""
