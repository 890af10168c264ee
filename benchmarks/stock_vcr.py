"""Replays a suite's cassettes through stock vcrpy, and does nothing else with them.

python benchmarks/stock_vcr.py body|tuned
"""

import json
import sys
from pathlib import Path

import httpx
import vcr

recorder = vcr.VCR(serializer="json", record_mode="none")
recorder.register_matcher("tuned", lambda one, other: one.uri == other.uri and one.body == other.body)
match_on = ["tuned"] if sys.argv[1] == "tuned" else ["method", "uri", "body"]

with httpx.Client() as client:
    for path in Path("cassettes").glob("*/*.json"):
        requests = [each["request"] for each in json.loads(path.read_bytes())["interactions"]]
        with recorder.use_cassette(str(path), match_on=match_on):
            for request in requests:
                client.post(request["uri"], json=json.loads(request["body"])).json()
