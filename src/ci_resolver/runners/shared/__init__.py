"""What runners, and the readers of other tools in `diagnosis`, are built from."""
