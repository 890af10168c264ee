"""Every benchmark of the fingerprinting itself: `python benchmarks`. It takes about an hour and a half."""

import accuracy
import echo
import peers
import speed

for benchmark in (*accuracy.TABLES.values(), *echo.TABLES.values(), *speed.BENCHMARKS.values(), peers.main):
    benchmark()
