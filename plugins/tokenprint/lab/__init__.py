"""The lab: loopback endpoints that count with real vocabularies behind real chat templates."""

from tokenprint.lab import faults
from tokenprint.lab.endpoint import Lab
from tokenprint.lab.example import example_lab
from tokenprint.lab.exchange import Bill, Request
from tokenprint.lab.hosts import Hosts
from tokenprint.lab.model import LabModel
from tokenprint.lab.templates import TEMPLATES, Template
from tokenprint.lab.weights import Weights

__all__ = ["TEMPLATES", "Bill", "Hosts", "Lab", "LabModel", "Request", "Template", "Weights", "example_lab", "faults"]
