"""Whether the Change is green, the verdict, and what is left for a person."""
