"""Every benchmark of the fingerprinting itself: `python benchmarks`. It takes about 45 minutes."""

import accuracy
import peers
import speed

for benchmark in (*accuracy.TABLES.values(), *speed.BENCHMARKS.values(), peers.main):
    benchmark()
