"""From a pair to a vector, by whichever way is fastest on this machine.

Of `inference`, it may import only the probe pairs.
"""
