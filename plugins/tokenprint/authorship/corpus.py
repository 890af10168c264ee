"""Loads and saves users' texts, and sets aside those that cannot be attributed."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from tokenprint.authorship.corpora.formats import Fields, read_rows, read_text
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.wire.reasoning import without_reasoning

ORIGINAL = "original"
# A shorter text shows too little style to attribute.
MIN_WORDS = 50
# This bounds the time and memory that one text can take.
MAX_WORDS = 20_000
# With fewer texts, a label has too few to learn from once some are held out.
MIN_TEXTS_PER_LABEL = 5

# This catches huge texts with few spaces, which the word limit misses. Prose needs far fewer than 15 a word.
_MAX_CHARACTERS = 15 * MAX_WORDS
_TEXT_SUFFIXES = (".txt", ".md")
# Models refuse in much the same words, so any refusal would pass as the family that refused most in training.
_REFUSAL = re.compile(
    r".{0,100}?\bI(['’]m| am)? (sorry, but|apologi[sz]e, but|(unable|not able) to|must decline|"
    r"(can['’]?t|can ?not|won['’]t|will not) (help|assist|provide|fulfil|comply|write|create|generate|produce|engage))",
    re.S | re.I,
)
# A longer text that opens with a refusal goes on to answer.
_LONGEST_REFUSAL = 200
_JSON_ROW = re.compile(r'\{.*"text"\s*:')


@dataclass(frozen=True)
class Text:
    id: str
    text: str
    family: str | None = None
    model: str | None = None
    version: str | None = None
    """Which release of its family wrote it, such as `earlier` or `later`."""
    topic_id: str | None = None
    split: str | None = None
    variant: str = ORIGINAL
    """`original`, or how the text was obfuscated."""
    prompt: str | None = None
    """What the model was asked. Texts on the training prompts get a paired comparison."""

    @property
    def topic(self) -> str:
        """The topic by which a corpus is split. Failing a `topic_id`, it is the prompt, or else the text itself."""
        return self.topic_id or self.prompt or self.id


@dataclass(frozen=True)
class Skipped:
    id: str
    reason: str


def read_corpus(path: Path) -> list[Text]:
    """Every text of a JSON Lines file, a CSV file, a text file, or a folder of FAMILY/[MODEL/]TOPIC.txt."""
    if path.is_dir():
        texts = [_from_file(file, path) for file in sorted(path.rglob("*")) if _is_text_file(file, path)]
    elif _is_text_file(path, path.parent):
        texts = [_from_file(path, path.parent)]
    else:
        texts = [_from_row(row, path, line) for line, row in read_rows(path, "text")]
    if not texts:
        raise TokenprintError(f"{path} holds no texts.")
    if repeated := [name for name, count in Counter(text.id for text in texts).items() if count > 1]:
        raise TokenprintError(f"{path}: the id {repeated[0]!r} is used more than once. Give each text its own.")
    _refuse_near_duplicates(texts, path)
    return texts


def write_corpus(path: Path, texts: Iterable[Text]) -> None:
    rows = ({name: value for name, value in asdict(text).items() if value is not None} for text in texts)
    write_atomically(path, "".join(json.dumps(row) + "\n" for row in rows).encode())


def problem_with(text: str) -> str | None:
    """Why `text` cannot be attributed or learnt from, if it cannot."""
    if not text.strip():
        return "the text is empty"
    # Reasoning counts towards the upper limits, because graphs and rewrites are made from the whole text.
    words = _count_words(text)
    if words > MAX_WORDS or len(text) > _MAX_CHARACTERS:
        return (
            f"the text is too long: {words:,} words and {len(text):,} characters, where the limits are "
            f"{MAX_WORDS:,} and {_MAX_CHARACTERS:,}; cut it into parts"
        )
    if not (answer := without_reasoning(text)):
        return "the text is empty once its reasoning is taken out"
    if answer != text:
        words = _count_words(answer)
    if words < MIN_WORDS:
        return f"the text is too short: {words} of the {MIN_WORDS} English words needed"
    if words <= _LONGEST_REFUSAL and _REFUSAL.match(answer):
        return "the text is a refusal, and models refuse in much the same words"
    return None


def screen(texts: Iterable[Text]) -> tuple[list[Text], list[Skipped]]:
    """The usable texts, and why each of the others is not."""
    judged = [(text, problem_with(text.text)) for text in texts]
    return (
        [text for text, problem in judged if not problem],
        [Skipped(text.id, problem) for text, problem in judged if problem],
    )


def labels_of(texts: Sequence[Text], label: str = "family") -> list[str]:
    """Each text's `family` or `model`, which all must have."""
    if unlabelled := [text.id for text in texts if getattr(text, label) is None]:
        raise TokenprintError(
            f'{len(unlabelled)} of {len(texts)} texts have no "{label}", the first being {unlabelled[0]!r}.'
        )
    return [getattr(text, label) for text in texts]


def screen_for_training(texts: Iterable[Text], label: str = "family") -> tuple[list[Text], list[Skipped]]:
    """As `screen`, and also sets aside the labels that have too few texts to learn from."""
    usable, skipped = screen(texts)
    counts = Counter(labels_of(usable, label))
    enough = {name for name, count in counts.items() if count >= MIN_TEXTS_PER_LABEL}
    if len(enough) < 2:
        found = ", ".join(f"{count} for {name!r}" for name, count in counts.most_common(8)) or "none"
        aside = f" {len(skipped)} were set aside, the first because {skipped[0].reason}." if skipped else ""
        raise TokenprintError(
            f'Training needs two values of "{label}" with {MIN_TEXTS_PER_LABEL} usable texts each, and found '
            f"{len(enough)}. Usable texts: {found}.{aside}"
        )
    for text in usable:
        if (name := getattr(text, label)) not in enough:
            reason = f"the {label} {name!r} has {counts[name]} of the {MIN_TEXTS_PER_LABEL} texts needed"
            skipped.append(Skipped(text.id, reason))
    return [text for text in usable if getattr(text, label) in enough], skipped


def _count_words(text: str) -> int:
    return sum(any(character.isalpha() for character in word) for word in text.split())


def _refuse_near_duplicates(texts: Sequence[Text], path: Path) -> None:
    """Refuse labels such as `Llama` and `llama`, which would otherwise count as two families or topics."""
    for field in ("family", "model", "version", "topic_id"):
        spellings: dict[str, str] = {}
        for value in filter(None, (getattr(text, field) for text in texts)):
            first = spellings.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
            if first != value:
                raise TokenprintError(f'{path}: "{field}" is both {first!r} and {value!r}. Spell it one way.')


def _is_text_file(file: Path, root: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(root).parts)
    return file.suffix.lower() in _TEXT_SUFFIXES and not hidden and not file.is_dir()


def _from_file(file: Path, root: Path) -> Text:
    relative = file.relative_to(root)
    family, model, *_ = (*map(canonical, relative.parts[:-1]), None, None)
    if _JSON_ROW.match(text := canonical(read_text(file))):
        raise TokenprintError(f"{file} holds JSON Lines, but its name makes it one text. End its name with .jsonl.")
    return Text(canonical(relative.as_posix()), text, family, model, topic_id=file.stem)


def _from_row(row: Fields, path: Path, line: int) -> Text:
    values = {"id": f"line-{line}", "text": ""}
    for name in (field.name for field in fields(Text)):
        value = row.get(name)
        if name == "prompt" and isinstance(value, list | dict):  # A chat's messages.
            value = json.dumps(value, sort_keys=True)
        if isinstance(value, bool | list | dict):
            raise TokenprintError(f'{path}, line {line}: "{name}" must be a string.')
        if value is not None and (cleaned := canonical(str(value))):
            values[name] = cleaned.lower() if name in ("split", "variant") else cleaned
    return Text(**values)


def visible(text: str) -> str:
    """The part of a text whose style counts. Whether reasoning is left in depends on the server, not on the model."""
    return without_reasoning(canonical(text))


def canonical(text: str) -> str:
    """Normalise line ends and Unicode, so that the way a file was saved is not mistaken for style.

    Unpaired surrogates are replaced, because tokenizers refuse them.
    """
    encodable = text.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", encodable).replace("\r\n", "\n").strip()
