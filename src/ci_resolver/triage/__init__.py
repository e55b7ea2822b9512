"""Why the default branch is red, which commit did it, and when the incident is over."""
