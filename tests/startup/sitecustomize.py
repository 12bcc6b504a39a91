"""Python imports this in every process that the tests start, since its folder is on PYTHONPATH.

A third of the time that Django or Harbor takes to start and stop goes on looking for cycles among modules.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
