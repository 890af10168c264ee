import pytest

from tokenprint.authorship import pretrained
from tokenprint.authorship.corpus import Text
from tokenprint.authorship.graphs.encoder import Encoder
from tokenprint.authorship.rewriting import rewriters
from tokenprint.authorship.rewriting.obfuscation import obfuscate

TEXT = Text(
    "a", "## Cars\n\nCars pollute the air of our\ncities badly.\n\n---\n  1. Buses are much cleaner than cars.", "owl"
)
PARAPHRASES = {
    "Cars": "Automobiles",
    "Cars pollute the air of our\ncities badly.": "Urban air is badly polluted by cars.",
    "Buses are much cleaner than cars.": "A bus is far cleaner than a car.",
}


@pytest.fixture(scope="module")
def encoder():
    return Encoder("sentence-transformers/all-MiniLM-L6-v2")


def test_each_paragraph_is_rewritten_in_its_place(encoder):
    [kept], skipped = obfuscate([TEXT], "paraphrase", lambda asked: list(map(PARAPHRASES.get, asked)), encoder)
    expected = "## Automobiles\n\nUrban air is badly polluted by cars.\n\n---\n  1. A bus is far cleaner than a car."
    assert kept.text == Text("a/paraphrase", expected, "owl", topic_id="a", variant="paraphrase")
    assert not skipped


@pytest.mark.parametrize(
    ("rewrite", "reason"),
    [
        (lambda paragraph: "Sorry, I cannot help you.", "meaning was lost"),
        (lambda paragraph: "", "meaning was lost"),
        (lambda paragraph: paragraph, "unchanged"),
        (lambda paragraph: f"{paragraph} " * 3, "% of its length"),
        (lambda paragraph: None if paragraph == "Cars" else paragraph, "1 of its 3 paragraphs got no reply"),
    ],
)
def test_a_failed_rewrite_is_dropped_and_the_others_kept(encoder, rewrite, reason):
    def rewriter(asked):
        return [*map(rewrite, asked[:3]), *map(PARAPHRASES.get, asked[3:])]

    kept, [skipped] = obfuscate([TEXT, Text("b", TEXT.text)], "x", rewriter, encoder)
    assert [each.text.id for each in kept] == ["b/x"]
    assert reason in skipped.reason


def test_marian_models_translate_there_and_back_sentence_by_sentence(tiny):
    rewrite = rewriters.local_rewriter("bt-fr", str(tiny / "opus-{source}-{target}"))
    assert rewrite(["The law must. People should.", "Hence school."]) == ["e e", "e"]


def test_dipper_is_sent_the_papers_settings(tiny, monkeypatch):
    sent, batches = [], pretrained.batches

    def spy(tokenizer, encoded, **options):
        sent.extend(encoded["input_ids"])
        spy.tokenizer = tokenizer
        return batches(tokenizer, encoded, **options)

    monkeypatch.setattr(pretrained, "batches", spy)
    assert len(rewriters.local_rewriter("paraphrase", str(tiny / "dipper"))(["The law. Not wow."])) == 1
    assert sent == [spy.tokenizer("lexical = 40, order = 40 <sent> The law. Not wow. </sent>")["input_ids"]]


def test_an_endpoint_is_asked_to_translate_back_only_what_it_translated():
    asked = []

    def complete(prompts):
        asked.append(prompts)
        return [None if "lost" in prompt else prompt.partition("\n\n")[2] + "!" for prompt in prompts]

    assert rewriters.endpoint_rewriter("bt-tr", complete)(["lost", "{kept}"]) == [None, "{kept}!!"]
    assert [[prompt.split(".")[0].split()[-1] for prompt in own] for own in asked] == [["Turkish"] * 2, ["English"]]
