"""Telling a cache's replies from a model's, by asking one question twice under different output caps."""

from collections import defaultdict
from collections.abc import Sequence

from tokenprint.probes.behaviour.readings import Reading


def _has_a_cap_of_its_own(readings: Sequence[Reading]) -> bool:
    """A server that allows less than was asked for also cuts two replies off at one point."""
    cuts = [each.cut for each in readings if each.cut and each.cut.tokens]
    longest = max((cut.tokens for cut in cuts), default=0)
    return bool(cuts) and all(cut.tokens == min(cut.cap, longest) for cut in cuts)


def repeats_are_copies(readings: Sequence[Reading]) -> bool:
    """Whether every repeated question got one reply twice: with one id, or cut off at one point under two caps."""
    asked: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        asked[reading.question].append(reading)
    # Some servers give all replies one id, or the time.
    ids_are_unique = len({each[0].reply_id for each in asked.values()}) == len(asked) > 1
    caps_count = not _has_a_cap_of_its_own(readings)

    def are_copies(one: Reading, other: Reading) -> bool:
        if one.trace != other.trace:
            return False
        if caps_count and one.cut and other.cut and one.cut.cap != other.cut.cap:
            return one.cut.characters == other.cut.characters
        return ids_are_unique and one.reply_id == other.reply_id

    pairs = [are_copies(*each[:2]) for each in asked.values() if len(each) > 1]
    return bool(pairs) and all(pairs)


def are_stale(readings: Sequence[Reading]) -> bool:
    """A cache that was empty passes the first asking of each question on, and that reply fills its own cap exactly."""
    fresh = {each.question for each in readings if each.cut and each.cut.tokens == each.cut.cap}
    cut = {each.question for each in readings if each.cut}
    return 2 * len(fresh) <= len(cut) and repeats_are_copies(readings)
