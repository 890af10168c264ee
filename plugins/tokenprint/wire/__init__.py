"""Wire formats: what to send to each kind of API, and where its prompt-token count is."""

from tokenprint.wire.base import Call, ModelPage, OutputCap, WireFormat, dig
from tokenprint.wire.formats import BUILT_IN_FORMATS

__all__ = ["BUILT_IN_FORMATS", "Call", "ModelPage", "OutputCap", "WireFormat", "dig"]
