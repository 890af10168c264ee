"""Chat templates: what a server puts around one user message before it counts."""

import datetime
import re
from dataclasses import dataclass

from tokenprint.vocabularies import Vocabulary

_SPECIAL_TOKEN = re.compile(r"<\|\w+\|>|</?s>|\[/?INST\]|<bos>|<(?:start|end)_of_turn>")


@dataclass(frozen=True)
class Template:
    before: str
    """The text before the message, which may hold `{date}`."""
    after: str
    trims: bool = False

    def count(self, vocabulary: Vocabulary, message: str, date: datetime.date) -> int:
        """Special tokens cost one each; the text between them is tokenised along with the message."""
        *earlier, opening = _SPECIAL_TOKEN.split(self.before.replace("{date}", f"{date:%d %b %Y}"))
        closing, *later = _SPECIAL_TOKEN.split(self.after)
        turn = opening + (message.strip() if self.trims else message) + closing
        texts = [*earlier, turn, *later]
        return len(texts) - 1 + sum(vocabulary.count(text) for text in texts if text)


def _llama3(system: str = "") -> Template:
    def header(role: str) -> str:
        return f"<|start_header_id|>{role}<|end_header_id|>\n\n"

    preamble = f"{header('system')}{system}<|eot_id|>" if system else ""
    return Template(f"<|begin_of_text|>{preamble}{header('user')}", f"<|eot_id|>{header('assistant')}", True)


def _chatml(system: str = "") -> Template:
    preamble = f"<|im_start|>system\n{system}<|im_end|>\n" if system else ""
    return Template(f"{preamble}<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n")


_HIDDEN_PROMPT = " ".join(
    f"Rule {number}: when asked about {topic}, answer briefly, say what you are unsure of, and cite a source."
    for number, topic in enumerate(
        ["history", "travel", "cooking", "music", "software", "gardens", "weather", "sport", "art", "maps"], 1
    )
)

TEMPLATES = {
    "none": Template("", ""),
    "plain": Template("User: ", "\nAssistant:"),
    "chatml": _chatml(),
    "llama3": _llama3(),
    "llama4": Template(
        "<|begin_of_text|><|header_start|>user<|header_end|>\n\n", "<|eot|><|header_start|>assistant<|header_end|>\n\n"
    ),
    "mistral": Template("<s>[INST] ", " [/INST]"),
    "tekken": Template("<s>[INST]", "[/INST]"),
    "harmony": Template("<|start|>user<|message|>", "<|end|><|start|>assistant"),
    "gemma": Template("<bos><start_of_turn>user\n", "<end_of_turn>\n<start_of_turn>model\n", trims=True),
    "hidden-prompt": _chatml(_HIDDEN_PROMPT),
    "dated": _llama3("Cutting Knowledge Date: December 2023\nToday Date: {date}\n\n"),
}
