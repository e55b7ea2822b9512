"""Where a Change, its history and its CI evidence come from: a checkout, or a pull request."""
