"""Vocabularies from the Hugging Face hub. Only data files are fetched, never a repository's code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokenprint.errors import TokenprintError
from tokenprint.vocabularies.formats import FILE_NAMES, Vocabulary, VocabularyUnavailable, load_file, vocabulary_in


def load_hub(repository: str, *, pattern: str | None = None) -> Vocabulary:
    """Load the vocabulary that a repository such as `Qwen/Qwen3-8B` publishes."""
    import huggingface_hub

    with _stating_the_cause(repository):
        folder = huggingface_hub.snapshot_download(repository, allow_patterns=list(FILE_NAMES))
    file = vocabulary_in(Path(folder))
    if file is None:
        raise VocabularyUnavailable(
            f"{repository} has no tokenizer file ({', '.join(FILE_NAMES)}). Name the model it was made from."
        )
    try:
        return load_file(file, pattern=pattern)
    except TokenprintError as error:
        reason = str(error).replace(str(file), file.name)
        raise VocabularyUnavailable(f"{repository} has no usable tokenizer file: {reason}") from error


def download(repository: str, revision: str | None, member: str) -> bytes:
    import huggingface_hub

    with _stating_the_cause(repository):
        return Path(huggingface_hub.hf_hub_download(repository, member, revision=revision)).read_bytes()


@contextmanager
def _stating_the_cause(repository: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError:
        cause = f"is gated. Accept its terms at huggingface.co/{repository} and set HF_TOKEN."
    except errors.RepositoryNotFoundError:
        cause = "is missing from the hub, or private. Check the name; set HF_TOKEN for a private one."
    except errors.HFValidationError:
        cause = "is not a repository name. Write it as owner/name."
    except (errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled):
        cause = "is not cached, and the hub is offline or refused it. Try again online, or name a local file."
    except Exception as error:  # Each huggingface_hub release raises another HTTP library's errors.
        cause = f"could not be fetched from the hub ({type(error).__name__}). Try again, or name a local file."
    else:
        return
    # Not chained: the hub's frames hold the user's token.
    raise VocabularyUnavailable(f"{repository} {cause}") from None
