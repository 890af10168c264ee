"""Saves and loads a trained network as a JSON description beside its safetensors weights."""

from pathlib import Path
from typing import Self, TypeVar

import safetensors.torch
import torch
from pydantic import BaseModel, ValidationError

from tokenprint.authorship import pretrained
from tokenprint.authorship.corpora.formats import read_text
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically

Description = TypeVar("Description", bound=BaseModel)


class Provenance(BaseModel):
    """Names the pretrained model that a network was trained with. The network works with no other."""

    name: str
    identity: str

    @classmethod
    def of(cls, name: str) -> Self:
        portable = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(name=portable, identity=pretrained.identity(name))

    def checked_name(self) -> str:
        if pretrained.identity(self.name) != self.identity:
            raise TokenprintError(f"The model in {self.name} has moved or changed since training. Train again.")
        return self.name


def save(path: Path, description: BaseModel, network: torch.nn.Module) -> None:
    """Writes the description to `path`, and the weights beside it."""
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    write_atomically(path.with_suffix(".safetensors"), safetensors.torch.save(weights))
    write_atomically(path, description.model_dump_json(indent=2).encode() + b"\n")


def load_description(path: Path, kind: type[Description]) -> Description:
    try:
        return kind.model_validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise TokenprintError(f"{path} does not describe a trained model ({place}: {first['msg']}).") from error


def load_weights(path: Path, network: torch.nn.Module) -> None:
    """Fills `network` with the weights beside the description at `path`, ready for inference."""
    weights = path.with_suffix(".safetensors")
    try:
        network.load_state_dict(safetensors.torch.load_file(weights))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise TokenprintError(f"{weights} is missing or damaged, or is another model's. Train again.") from error
    network.to(pretrained.best_device()).eval()
