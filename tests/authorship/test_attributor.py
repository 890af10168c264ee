"""The default attributor, on invented authors whose habits differ as models' do."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from tokenprint.authorship.attributor import Attributor, model, train, training
from tokenprint.authorship.attributor.document import Document
from tokenprint.authorship.attributor.imitation import imitate_paraphrase
from tokenprint.authorship.corpus import MAX_WORDS, Text, labels_of, read_corpus
from tokenprint.authorship.evaluation.baselines import character_ngrams
from tokenprint.authorship.metrics import macro_f1
from tokenprint.errors import TokenprintError

# How each opens a sentence, links its words, and lays out a paragraph.
AUTHORS = {
    "lister": (["Notably,", "Crucially,", "Also,"], ["and", "with", "through"], "- **Point**: {}"),
    "header": (["However,", "Yet", "Still,"], ["but", "despite", "without"], "### Part\n{}"),
    "talker": (["I think", "You see,", "We know"], ["so", "because", "if"], "{}"),
    "asker": (["Why?", "How?", "Well,"], ["or", "as", "when"], "1. {}"),
    "shouter": (["Look!", "Now!", "Yes!"], ["over", "under", "past"], "{}!"),
    # A new release that keeps the layout of one family and most of its words.
    "mimic": (["Notably,", "Crucially,", "Indeed;"], ["and", "with", "(via)"], "- **Point**: {}"),
    "stranger": (["Behold:", "Lo!", "Hark;"], ["upon", "whence", "(or)"], "> “{}” — 1"),
}
RELEASED = Path(__file__).with_name("released")
KNOWN = ("asker", "header", "lister", "shouter", "talker")
SYLLABLES = ["ba", "co", "di", "fu", "ga", "le", "mo", "ni", "pa", "ru", "sa", "ti"]


def essay(author, topic, draw=""):
    subject = random.Random(topic)
    nouns = ["".join(subject.choices(SYLLABLES, k=subject.randint(2, 5))) for _ in range(150)]
    rng = random.Random(f"{author} {topic}{draw}")
    openers, links, layout = AUTHORS[author]

    def sentence():
        middle = (f"{rng.choice(nouns)} {rng.choice([*links, 'the'])}" for _ in range(rng.randint(3, 6)))
        return f"{rng.choice(openers)} {' '.join(middle)} {rng.choice(nouns)}."

    paragraphs = (" ".join(sentence() for _ in range(rng.randint(2, 4))) for _ in range(rng.randint(4, 5)))
    return "\n\n".join(map(layout.format, paragraphs))


def corpus(authors=KNOWN, topics=28):
    return [
        Text(f"{author}/{topic}", essay(author, topic), author, topic_id=str(topic), prompt=f"On {topic}")
        for author in authors
        for topic in range(topics)
    ]


def fresh(author, count=20):
    return [essay(author, 1000 + topic) for topic in range(count)]


@pytest.fixture(scope="module")
def attributor():
    return train(corpus())


@pytest.fixture
def saved(attributor, tmp_path):
    attributor.save(tmp_path)
    return tmp_path


@pytest.mark.parametrize("author", KNOWN)
def test_names_known_families_on_new_topics(attributor, author):
    attributions = attributor.attribute(fresh(author))
    assert {each.best for each in attributions} == {author}
    assert sum(each.family == author for each in attributions) >= 4
    assert attributor.pool(fresh(author, 10)).family == author


def test_records_its_held_out_figures(attributor):
    assert attributor.families == KNOWN
    assert attributor.held_out.texts == 140
    assert attributor.held_out.accuracy > 0.95
    assert 0.3 < attributor.held_out.answered < 0.8


def test_abstains_on_a_stranger_and_says_why(attributor):
    for each in attributor.attribute(fresh("stranger")):
        assert each.family is None
        assert each.best in KNOWN
        assert each.reason


@pytest.mark.parametrize("size", [1, 2, 5, 10, 40])
def test_pooling_does_not_make_a_stranger_known(attributor, size):
    assert attributor.pool(fresh("stranger", size)).family is None


def test_near_copies_of_a_text_do_not_make_a_confident_pool(attributor):
    pools = [attributor.pool([f"{text} {copy}" for copy in range(10)]) for text in fresh("talker")]
    assert not any(pooled.family for pooled in pools)


def test_texts_on_one_prompt_share_a_topic_without_a_topic_id():
    assert {replace(text, topic_id=None).topic for text in corpus(topics=2)} == {"On 0", "On 1"}


def test_the_order_of_a_large_pool_does_not_matter(attributor, monkeypatch):
    monkeypatch.setattr(model, "_TEXTS_AT_ONCE", 5)
    texts = [*fresh("talker", 30), *(f"{essay('talker', 1000)} {copy}" for copy in range(5))]
    assert attributor.pool(texts) == attributor.pool(texts[::-1])


def test_releases_with_few_texts_are_learnt_as_one_family():
    attributor = train(replace(text, model=text.id) for text in corpus(topics=8))
    assert [release.is_mixture for release in attributor.description.releases] == [True] * 5
    assert attributor.pool(fresh("lister", 10)).best == "lister"


def test_a_pool_of_two_authors_gets_no_verdict(attributor):
    assert attributor.pool(fresh("lister", 5) + fresh("header", 5)).family is None


def test_repeating_a_text_adds_no_evidence(attributor):
    texts = fresh("talker")
    for text, alone in zip(texts, attributor.attribute(texts), strict=True):
        pooled = attributor.pool([text] * 10)
        assert pooled.family == alone.family
        assert pooled.reason.startswith("pool of 1 (9 left out as repeats")


def test_a_paraphrase_gets_a_guess_but_no_verdict(attributor):
    paraphrases = [imitate_paraphrase(Document.of(text)) for text in fresh("lister", 10)]
    for each in [*attributor.attribute(paraphrases), attributor.pool(paraphrases)]:
        assert (each.best, each.family) == ("lister", None)
        assert "paraphrased" in each.reason


def test_a_text_is_judged_apart_from_its_batch_and_its_line_endings(attributor):
    texts = [text for author in AUTHORS for text in fresh(author, 3)]
    assert attributor.attribute(texts) == [attributor.attribute([text.replace("\n", "\r\n")])[0] for text in texts]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), (" \n", "empty"), ("Too few words.", "short"), ("word " * (MAX_WORDS + 1), "long")],
    ids=["empty", "blank", "short", "huge"],
)
def test_an_unusable_text_does_not_cost_the_others(attributor, text, cause):
    unusable, usable = attributor.attribute([text, essay("header", 1000)])
    assert (unusable.best, unusable.family, usable.best) == ("", None, "header")
    assert cause in unusable.reason
    assert cause in attributor.pool([text]).reason
    assert attributor.pool([text, *fresh("header", 10)]).family == "header"


def test_no_texts(attributor):
    assert attributor.attribute([]) == []
    assert attributor.pool([]).family is None


@pytest.mark.parametrize(
    "text",
    ["the " * 60, "word\n" * 60, "слово другое " * 40, "a\ud800\0 " * 60, "[a]: b\n" * 60, "x " * MAX_WORDS],
    ids=["function words", "a word a line", "cyrillic", "broken", "no sentences", "longest"],
)
@pytest.mark.filterwarnings("error")
def test_nonsense_gets_no_verdict(attributor, text):
    assert attributor.attribute([text])[0].family is None


def test_labels_that_mean_nothing_show_in_the_held_out_figures():
    texts = corpus(["talker"], 105)
    noise = train(replace(text, family="abcde"[place % 5]) for place, text in enumerate(texts))
    assert (noise.held_out.accuracy < 0.4, "hardly tell the families apart" in noise.why_no_verdicts) == (True, True)
    assert noise.pool(fresh("talker", 10)).family is None
    assert not any(each.family for each in noise.attribute(fresh("talker", 40)))


def test_held_out_accuracy_gets_no_help_from_topics_or_repeats():
    """Each topic has one label here, so the subject gives the label away to a model that has seen it."""
    texts = [
        Text(f"{author}/{topic}", essay(author, topic), "ab"[topic % 2], topic_id=str(topic))
        for author in KNOWN[:3]
        for topic in range(20)
    ]
    held_out = train([*texts, *(replace(text, topic_id=f"{text.id} again") for text in texts[:6])]).held_out
    assert held_out.texts == 60
    assert held_out.accuracy < 0.75


@pytest.mark.filterwarnings("error")
def test_trains_on_the_smallest_corpus_whatever_its_order(tmp_path):
    texts = [*corpus(["header", "lister"], 5), Text("empty", "", "header"), *corpus(["talker"], 2)]
    for name, ordered in (("forwards", texts), ("backwards", texts[::-1])):
        train(ordered).save(tmp_path / name)
    assert len({path.read_bytes() for path in tmp_path.glob("*/attributor.json")}) == 1
    smallest = Attributor.load(tmp_path / "forwards")
    assert smallest.families == ("header", "lister")
    assert smallest.pool(fresh("lister", 10)).best == "lister"


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([], "found 0. Usable texts: none"),
        (corpus(["lister"], 6), "needs two"),
        (corpus(topics=4), "5 usable texts"),
        ([replace(text, family=None) for text in corpus(topics=5)], 'no "family"'),
        ([replace(text, topic_id="same") for text in corpus(topics=5)], "3 topics"),
    ],
)
def test_says_what_a_corpus_lacks(texts, message):
    with pytest.raises(TokenprintError, match=message):
        train(texts)


def test_refuses_a_corpus_too_large_to_solve(monkeypatch):
    monkeypatch.setattr(training, "MAX_TEXTS", 20)
    with pytest.raises(TokenprintError, match="at most 20 texts"):
        train(corpus(topics=7))


def test_a_loaded_model_is_the_saved_one(attributor, saved):
    loaded = Attributor.load(saved)
    texts = [text for author in AUTHORS for text in fresh(author, 5)]
    assert sorted(path.name for path in saved.iterdir()) == ["attributor.json", "attributor.safetensors"]
    assert loaded.attribute(texts) == attributor.attribute(texts)
    assert loaded.pool(texts[:5]) == attributor.pool(texts[:5])
    assert loaded.held_out == attributor.held_out
    assert "scikit-learn" in loaded.description.made_by


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("attributor.json", None, "holds no attributor"),
        ("attributor.json", lambda content: content[:20], "damaged"),
        ("attributor.json", lambda content: json.dumps({**json.loads(content), "format": 99}).encode(), "format"),
        ("attributor.json", lambda content: content.replace(b'"lister",', b"", 1), "another model's"),
        ("attributor.json", lambda content: content.replace(b'"lister",', b'"other",', 1), "another model's"),
        ("attributor.safetensors", None, "missing"),
        ("attributor.safetensors", lambda content: content[:-4] + b"oops", "damaged"),
    ],
)
def test_a_damaged_model_is_refused(saved, file, damage, message):
    path = saved / file
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(TokenprintError, match=message):
        Attributor.load(saved)


def test_saving_over_a_file_is_explained(attributor, saved):
    with pytest.raises(TokenprintError, match="Cannot write"):
        attributor.save(saved / "attributor.json")


def test_beats_character_ngrams_on_real_paraphrases(shared_data):
    texts = read_corpus(shared_data / "authorship" / "paraphrased.jsonl")
    topics = sorted({text.topic for text in texts if text.split == "train"})
    learnt = [text for text in texts if text.topic in topics[:70] and text.variant == "original"]
    tested = [text for text in texts if text.topic in topics[70:] and text.variant == "dipper"]
    contents, truth = [text.text for text in tested], labels_of(tested)
    attributions = train(learnt).attribute(contents)
    baseline = character_ngrams([text.text for text in learnt], labels_of(learnt)).predict(contents)
    assert macro_f1(truth, [each.best for each in attributions]) > macro_f1(truth, list(baseline)) + 0.15
    assert sum(each.family not in (None, family) for each, family in zip(attributions, truth, strict=True)) < 8


def test_a_model_of_format_3_keeps_its_verdicts():
    attributor = Attributor.load(RELEASED / "0.3.0")
    assert [attributor.pool(fresh(author, 20)).family for author in ("lister", "stranger")] == ["lister", None]


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_a_model_of_an_earlier_format_loads_whole_and_asks_to_be_trained_again(version, tmp_path):
    release = RELEASED / version
    recorded = json.loads((release / "verdicts.json").read_text())
    stored, loaded = json.loads((release / "attributor.json").read_text()), Attributor.load(release)
    assert (list(loaded.families), loaded.held_out.model_dump()) == (stored["families"], stored["held_out"])
    assert [list(each) for each in loaded.description.releases] == stored.get("releases", [])
    loaded.save(tmp_path)
    for attributor in (loaded, Attributor.load(tmp_path)):
        found = attributor.attribute([row["text"] for row in recorded])
        assert [each.best for each in found] == [row["best"] for row in recorded]
        for each in [*found, attributor.pool(fresh("lister", 10))]:
            assert (each.family, "train it again" in each.reason) == (None, True)
