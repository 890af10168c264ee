"""The default attributor: names the family that wrote a text or a pool of texts, or says why it cannot."""

from tokenprint.authorship.attributor.decision import Attribution
from tokenprint.authorship.attributor.model import DESCRIPTION_FILE, Attributor, HeldOut
from tokenprint.authorship.attributor.training import train

__all__ = ["DESCRIPTION_FILE", "Attribution", "Attributor", "HeldOut", "train"]
