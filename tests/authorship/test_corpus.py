import json

import pytest

from tokenprint.authorship.corpora.splits import split_by_topic
from tokenprint.authorship.corpus import Text, read_corpus, screen, screen_for_training, write_corpus
from tokenprint.errors import TokenprintError

ESSAY = 'She said "no"; then, she left.\n\nCafé owners agree.'
QUOTED = '"' + ESSAY.replace('"', '""') + '"'


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps({"id": 7, "text": ESSAY, "family": "owl", "other": [1]})),
        ("a.jsonl", "\ufeff\r\n" + json.dumps({"ID": "7", "Text": ESSAY, "family": " owl "}) + "\r\n\r\n"),
        ("a.jsonl", json.dumps({"id": "7", "text": ESSAY.replace("é", "e\u0301"), "family": "owl"})),
        ("a.csv", f"id,text,family\n7,{QUOTED},owl\n"),
        ("a.CSV", f"\ufeffMy essays;;\n\nID; Text ;Family\n;;\n7;{QUOTED};owl;\n".replace("\n", "\r\n")),
        ("a.tsv", f"family\tmodel\tid\ttext\nowl\t\t7\t{QUOTED}"),
    ],
)
def test_every_way_of_saving_gives_the_same_text(tmp_path, name, content):
    assert read(tmp_path, name, content) == [Text("7", ESSAY, "owl")]


def test_a_folder_names_the_family_the_model_and_the_topic(tmp_path):
    for name in ("owl/v1/tax.txt", "fox/tax.md", "fox/.tax.txt", "fox/notes.pdf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Words.")
    assert read_corpus(tmp_path) == [
        Text("fox/tax.md", "Words.", "fox", topic_id="tax"),
        Text("owl/v1/tax.txt", "Words.", "owl", "v1", topic_id="tax"),
    ]


def test_a_written_corpus_reads_back(tmp_path):
    texts = [Text("a", "One\u2028line.", "owl", "owl-1", "v1", "tax", "dev", "bt-fr"), Text("b", "")]
    write_corpus(tmp_path / "a.jsonl", texts)
    assert read_corpus(tmp_path / "a.jsonl") == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "", "holds no texts"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2: not JSON"),
        ("a.jsonl", '{"body": "a"}', 'line 1: expected one object with the field "text"'),
        ("a.jsonl", '{"text": ["a"]}', '"text" must be a string'),
        ("a.jsonl", '{"id": 1, "text": "a"}\n{"id": 1, "text": "b"}', "'1' is used more than once"),
        ("a.csv", "text,family\na,owl\nb,Owl.", "both 'owl' and 'Owl.'"),
        ("a.jsonl.txt", '{"id": 1, "text": "a"}\n{"id": 2, "text": "b"}', "End its name with .jsonl"),
        ("a.csv", "id,body\n1,a", 'no header with a column called "text"'),
        ("a.csv", "text,family\nYes, and no,owl", "line 2: 3 cells under a header of 2"),
        ("a.csv", 'id,text\n1,a\n2,"never closed\n3,c', "line 3: unexpected end of data"),
        ("a.csv", "text\ncafé".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(TokenprintError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("opening", "words", "is_refusal"),
    [
        ("I’m sorry, but that is not something for me.", 60, True),
        ("Thank you for asking. Unfortunately I am unable to do this.", 60, True),
        ("<think>No.</think>I cannot fulfill this request.", 60, True),
        ("I can't provide legal advice, but here is the history.", 300, False),
        ("I'm sorry to hear about your friend.", 60, False),
        ("I cannot imagine a better plan.", 60, False),
    ],
)
def test_a_refusal_is_set_aside(opening, words, is_refusal):
    _, skipped = screen([Text("a", opening + " word" * words)])
    assert ["is a refusal" in each.reason for each in skipped] == [True] * is_refusal


def test_unusable_texts_are_set_aside_and_the_rest_kept(essays):
    bad = {"empty": " ", "short": "Too few words.", "digits": "1 " * 99, "huge": "word " * 20_001}
    usable, skipped = screen([*(Text(name, text) for name, text in bad.items()), essays[0]])
    assert usable == essays[:1]
    causes = ["is empty", "3 of the 50 English", "0 of the 50 English", "too long: 20,001 words"]
    assert [cause in each.reason for cause, each in zip(causes, skipped, strict=True)] == [True] * 4


def test_reasoning_counts_towards_the_most_words_and_not_towards_the_fewest():
    long, short = (f"<think>{' word' * thought} </think>{' word' * said}" for thought, said in ((20_001, 60), (60, 3)))
    _, [too_long, too_short] = screen([Text("long", long), Text("short", short)])
    assert ("too long" in too_long.reason, "3 of the 50" in too_short.reason) == (True, True)


def test_a_family_with_too_few_texts_is_set_aside(essays):
    usable, [skipped] = screen_for_training([*essays, Text("x", essays[0].text, "rare")])
    assert usable == essays
    assert "'rare' has 1 of the 5 texts needed" in skipped.reason
    with pytest.raises(TokenprintError, match=r"found 1\. Usable texts: 40 for 'owl', 2 for 'fox'"):
        screen_for_training(essays[:42])


def test_topics_are_split_whole_whatever_the_order(essays):
    texts, skipped = split_by_topic(essays)
    topics = {split: {text.topic for text in texts if text.split == split} for split in ("train", "dev", "test")}
    assert ([len(own) for own in topics.values()], skipped) == ([12, 2, 6], [])
    assert set(split_by_topic(essays[::-1])[0]) == set(texts)


def test_a_topic_in_train_and_test_is_set_aside():
    splits = [("tax", "train"), ("tax", "test"), ("art", "train"), ("war", "validation")]
    texts = [Text(str(row), "", topic_id=topic, split=split) for row, (topic, split) in enumerate(splits)]
    kept, skipped = split_by_topic(texts)
    assert [(text.topic, text.split) for text in kept] == [("art", "train"), ("war", "dev")]
    assert ["'tax' is in test and train" in each.reason for each in skipped] == [True, True]
