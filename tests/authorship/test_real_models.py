"""The whole pipeline on small real models, and the fast scorer on real labelled pairs."""

import json
from dataclasses import replace

import torch

from tokenprint.authorship import pretrained
from tokenprint.authorship.corpus import read_corpus, write_corpus
from tokenprint.authorship.graphs.encoder import Encoder
from tokenprint.authorship.graphs.fast_scorer import FastScorer
from tokenprint.authorship.graphs.relation_pairs import agreement, read_pairs
from tokenprint.authorship.graphs.relations import RELATIONS, CrossEncoder
from tokenprint.lab import LabModel
from tokenprint.probes.essays.prompts import essay_prompts

ENTAILMENT = "cross-encoder/nli-MiniLM2-L6-H768"
TOPICS = 8


def served(name):
    """A lab model that replies with what the real one writes. One batch is far quicker than one by one."""
    tokenizer, model = pretrained.load("AutoModelForCausalLM", name)
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"
    prompts = asked = [each.prompt for each in essay_prompts(2 * TOPICS)]
    if tokenizer.chat_template:
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
        asked = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
    batch = tokenizer(asked, padding=True, return_tensors="pt").to(model.device)
    torch.manual_seed(0)
    tokens = model.generate(**batch, do_sample=True, min_new_tokens=100, max_new_tokens=100)
    replies = tokenizer.batch_decode(tokens[:, -100:], skip_special_tokens=True)
    return LabModel("gpt2", reply=dict(zip(prompts, replies, strict=True)).get)


def test_generate_obfuscate_train_and_attribute(cli, suite):
    suite.add("smol", served("HuggingFaceTB/SmolLM2-135M-Instruct"), family="smollm")
    suite.add("gpt2", served("distilbert/distilgpt2"), family="gpt2").write()
    cli("generate", "--topics", TOPICS, "--out", "all.jsonl")
    corpus = read_corpus(suite.root / "all.jsonl")
    write_corpus(suite.root / "train.jsonl", [text for text in corpus if text.topic > "topic-02"])
    unseen = [text for text in corpus if text.topic <= "topic-02"]
    write_corpus(suite.root / "new.jsonl", [replace(text, family=None) for text in unseen])

    translate = ["--method", "bt-fr", "--model", "google/flan-t5-base", "--topics", 1]
    cli("obfuscate", "new.jsonl", "--out", "new.jsonl", *translate)
    translated = read_corpus(suite.root / "new.jsonl")[len(unseen) :]
    assert {text.variant for text in translated} == {"bt-fr"}

    for name, options in {"default": [], "graphs": ["--classifier", "gps", "--scorer", ENTAILMENT]}.items():
        cli("train", "train.jsonl", "--out", name, *options)
        lines = cli("attribute", "new.jsonl", "--model", name, "--json").stdout.splitlines()
        assert len(lines) == len(unseen) + len(translated)
        right = [json.loads(line)["best"] == text.family for line, text in zip(lines, unseen, strict=False)]
        assert sum(right) > len(right) / 2, name


def test_an_entailment_models_labels_become_relations():
    later = ["An animal is asleep.", "The dog is running.", "Its owner is a baker."]
    scores = CrossEncoder(ENTAILMENT).score([["The dog is asleep.", each] for each in later])
    assert [RELATIONS[each.argmax()] for each in scores] == ["inference", "conflict", "none"]


def test_the_fast_scorer_learns_real_relations(shared_data):
    pairs = read_pairs(shared_data / "relations" / "us2016.jsonl")
    train, test = ([pair for pair in pairs if pair.split == split] for split in ("train", "test"))
    scorer = FastScorer.fit(train, Encoder("sentence-transformers/all-MiniLM-L6-v2"), "", balance=True)
    assert agreement(scorer, test).value > 0.5
