"""Answers a question from a help centre: `python3 search.py keywords|hybrid < case.json`."""

import json
import math
import re
import sys
from collections import Counter
from pathlib import Path

LINES = Path(__file__).with_name("passages.jsonl").read_text("utf-8").splitlines()
PASSAGES = [json.loads(line) for line in LINES]
SHOWN = 3


def words(text):
    return re.findall(r"\w+", text.lower())


def trigrams(text):
    return [f" {word} "[at : at + 3] for word in words(text) for at in range(len(word))]


def bm25(question, terms_of):
    """The positions of the passages that share a term with the question, best first."""
    bags = [Counter(terms_of(f"{each['title']} {each['text']}")) for each in PASSAGES]
    usual_length = sum(sum(bag.values()) for bag in bags) / len(bags)
    scores = Counter()
    for term in dict.fromkeys(terms_of(question)):
        holders = [position for position, bag in enumerate(bags) if term in bag]
        rarity = math.log(1 + (len(bags) - len(holders) + 0.5) / (len(holders) + 0.5))
        for position in holders:
            count, length = bags[position][term], sum(bags[position].values())
            scores[position] += rarity * count / (count + 0.3 + 0.9 * length / usual_length)
    return [position for position, _ in scores.most_common()]


def keywords(question):
    return bm25(question, words)


def hybrid(question):
    """Whole words and letter triples, joined by reciprocal rank. Triples survive a typo."""
    scores = Counter()
    for terms_of in (words, trigrams):
        for rank, position in enumerate(bm25(question, terms_of), 1):
            scores[position] += 1 / (1 + rank)
    return [position for position, _ in scores.most_common()]


def answer(question, variant):
    """Quotes the best passage. A real system would ask a model here."""
    search = {"keywords": keywords, "hybrid": hybrid}[variant]
    context = [PASSAGES[position] for position in search(question)[:SHOWN]]
    if not context:
        return {"output": "I cannot find that in the help centre.", "context": []}
    return {"output": f"{context[0]['text']} [doc:{context[0]['ref']}]", "context": context}


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin)["input"], sys.argv[1])))
