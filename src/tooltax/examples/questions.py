"""Generates questions for the shards example, each with exactly one right tool."""

import random
from typing import NamedTuple

_PHRASINGS = (
    "Search shard {number} for {topic}.",
    "Find {topic} in shard {number}.",
    "What does shard {number} hold about {topic}?",
    "I need the records on {topic} from shard number {number}.",
    "In shard {number}, look up {topic}.",
    "Are there any entries about {topic} in shard {number}?",
)
_TOPICS = (
    "late invoices",
    "password resets",
    "shipping delays",
    "warranty claims",
    "supplier contracts",
    "release notes",
    "travel expenses",
    "safety inspections",
)


class ShardQuestion(NamedTuple):
    query: str
    tool: str


def shard_name(number: int) -> str:
    return f"search_shard_{number:03d}"


def shard_questions(tool_count: int, questions: int, seed: int = 0) -> list[ShardQuestion]:
    """Generate questions that ask about each shard once before any is repeated."""
    rng = random.Random(seed)
    numbers = rng.sample(range(tool_count), tool_count)
    asked = []
    for position in range(questions):
        number = numbers[position % tool_count]
        query = rng.choice(_PHRASINGS).format(number=number, topic=rng.choice(_TOPICS))
        asked.append(ShardQuestion(query, shard_name(number)))
    return asked
