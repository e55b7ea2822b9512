"""For the thousands of short-lived interpreters that tests start: collecting garbage is a quarter of their time."""

import atexit
import gc

gc.disable()
atexit.register(gc.freeze)
