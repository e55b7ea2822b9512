"""Every finding is priced in minutes lost a week, CI's and people's alike. These are assumptions, for ranking."""

RED_RUN = 15.0  # for a person to notice it, read it and run it again
RETRY = 1.0
UNTESTED_CHANGE = 10.0
IDLE_SHARE = 0.05  # of the time of a check that never fails: most such checks are sound


def weekly(amount: float, days: int) -> float:
    return amount * 7 / days
