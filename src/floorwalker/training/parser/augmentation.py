"""Samples an endless variety of messages from the corpus."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from random import Random

from floorwalker.nlu.learned.features import STAGES
from floorwalker.nlu.protocol import Intent, SpanType
from floorwalker.training.parser.corpus import ENGLISH_LABELLED, LABELLED, LABELLED_NEEDS, Corpus
from floorwalker.training.parser.grammar import load_grammar
from floorwalker.training.parser.messages import SOCIAL_INTENTS, Message, Segment
from floorwalker.training.parser.noise import add_noise
from floorwalker.training.parser.span_swapping import SpanSwapper

_BARE_PHRASES = "bare phrases"
SOURCE_WEIGHTS = {
    LABELLED: 64, LABELLED_NEEDS: 11, "cards": 10, "needs": 2, "queryner": 4, "abcd": 3.5, "webshop": 3, "titles": 2,
    _BARE_PHRASES: 8, "techjam": 2, "pscon": 0.5, ENGLISH_LABELLED: 12,
}  # fmt: skip
# The intents of the messages that can follow a message of each intent. A repeated one is likelier.
_FOLLOWING_INTENTS = {
    "search": "refine refine refine refine policy thanks", "refine": "refine refine refine policy retract thanks",
    "correct": "refine refine thanks", "retract": "refine", "next": "refine policy", "nopref": "refine",
    "question": "question policy", "compare": "policy question", "policy": "policy question thanks",
    "accept": "next policy thanks bye", "reject": "more refine", "like": "refine", "more": "refine",
    "support": "human complain", "restart": "search", "hello": "search search search policy support help",
    "thanks": "next question policy refine accept bye", "complain": "human correct more support",
}  # fmt: skip
_ABSORBING_INTENTS = frozenset({Intent.SEARCH, Intent.NEXT_ITEM, Intent.CORRECT})  # their details are no `refine`
_STAGE_FREE_INTENTS = SOCIAL_INTENTS | {Intent.POLICY, Intent.SUPPORT, Intent.HUMAN, Intent.HELP, Intent.RESTART}
_PRODUCT_INTENTS = frozenset({Intent.PRODUCT_QUESTION, Intent.COMPARE, Intent.ACCEPT})
_STORY_TYPES = {None, SpanType.FACT, SpanType.NEED, SpanType.RECIPIENT}
_CRITIQUE_TYPES = {
    SpanType.REFERENCE, SpanType.RETRACTED, SpanType.CHEAPER, SpanType.PRICIER, SpanType.BIGGER, SpanType.SMALLER,
    SpanType.PRODUCT_TYPE,
}  # fmt: skip
_PAGE_STAGES = ("page", "page", "page", "ask:other", *(stage for stage in STAGES if stage.startswith("ask:")))
_MAX_NEED_STORY_COUNT = 3000
_SENTENCE_END = re.compile(r"(?<=[.!?] )")


class MessageSampler:
    """Draws a message from `corpus`, joins it with others, swaps its spans, and varies its stage and typing."""

    def __init__(self, corpus: Corpus, random: Random) -> None:
        self._corpus, self._random = corpus, random
        self._swapper, self._grammar = SpanSwapper(corpus, random), load_grammar(corpus.locale)
        self._sources = [source for source in SOURCE_WEIGHTS if corpus.messages.get(source, source == _BARE_PHRASES)]
        self._cumulative_weights = list(accumulate(SOURCE_WEIGHTS[source] for source in self._sources))
        self._continuations: dict[str, list[Message]] = defaultdict(list)
        self._stories: list[tuple[Segment, ...]] = []
        for message in corpus.messages[LABELLED]:
            if _can_continue(message):
                self._continuations[min(message.intents)].append(message)
            if message.intents == {Intent.SEARCH}:
                self._stories += _find_story_sentences(message)
        # Beside a request for a type, a need without a question of its own is a story.
        needs = [message for message in corpus.messages.get(LABELLED_NEEDS, ()) if _is_statement(message)]
        self._stories += [message.segments for message in needs[:_MAX_NEED_STORY_COUNT]]

    def sample_message(self) -> Message:
        """Return a new variant of a message."""
        random = self._random
        [source] = random.choices(self._sources, cum_weights=self._cumulative_weights)
        messages = self._corpus.messages.get(source)
        message = random.choice(messages) if messages else self._build_bare_phrase()
        if source == LABELLED:
            message = self._extend_message(message)
            segments = self._swapper.swap_spans(message.segments, random.choice([0, 0.3, 0.6, 0.9]))
            message = message._replace(segments=segments)
        if random.random() < 0.5:
            message = self._vary_stage(message)
        return message._replace(segments=add_noise(message.segments, self._corpus.locale, random))

    def _build_bare_phrase(self) -> Message:
        if self._random.random() < 0.2:
            return self._build_bare_number()
        labels = self._random.choice([*"tttttttb", "name", "name", "b t", "b t", "b name", "b name t"]).split()
        if self._corpus.locale.is_head_initial:
            labels.sort(key=lambda label: label != "t")
        spans = [Segment(self._swapper.choose_phrase(span_type), span_type) for span_type in map(SpanType, labels)]
        segments = [segment for span in spans for segment in (Segment(" "), span)][1:]
        return Message("new", frozenset({Intent.SEARCH}), tuple(segments))

    def _build_bare_number(self) -> Message:
        random = self._random
        number = str(random.choice([random.randint(2, 60), 5 * random.randint(2, 40), 50 * random.randint(2, 40)]))
        if random.random() < 0.45:
            return Message("ask:size", frozenset({Intent.REFINE}), (Segment(number, SpanType.SIZE),))
        amount = random.choice(self._grammar.amount_formats).format(number)
        return Message("ask:budget", frozenset({Intent.REFINE}), (Segment(amount, SpanType.MAXIMUM),))

    def _extend_message(self, message: Message) -> Message:
        random = self._random
        following = _FOLLOWING_INTENTS.get(max(message.intents), "").split()
        has_type = _has_product_type(message)
        while following and random.random() < 0.2:
            if continuations := self._continuations[random.choice(following)]:
                message = self._join_messages(message, random.choice(continuations))
        while has_type and Intent.SEARCH in message.intents and self._stories and random.random() < 0.25:
            story = message._replace(segments=random.choice(self._stories))
            message = self._join_messages(*((story, message) if random.random() < 0.7 else (message, story)))
        return message

    def _join_messages(self, first: Message, second: Message) -> Message:
        has_end = first.text.rstrip().endswith((".", "?", "!"))
        separator = " " if has_end else self._random.choice(self._grammar.separators)
        intents = first.intents | second.intents
        if intents & _ABSORBING_INTENTS:
            intents -= {Intent.REFINE}
        stage = first.stage if first.stage != "new" or second.intents <= {Intent.REFINE} else second.stage
        stage = "new" if Intent.SEARCH in intents and "new" in (first.stage, second.stage) else stage
        return Message(stage, intents, (*first.segments, Segment(separator), *second.segments))

    def _vary_stage(self, message: Message) -> Message:
        random, intents = self._random, message.intents
        if intents and intents <= _STAGE_FREE_INTENTS:
            return message._replace(stage=random.choice(["new", "done", *_PAGE_STAGES]))
        if message.stage == "new":
            if Intent.SEARCH not in intents or random.random() > 0.25 or not _has_product_type(message):
                return message
            stage = random.choice([stage for stage in _PAGE_STAGES if stage != "ask:type"])
            return message._replace(stage=stage, optional_intents=message.optional_intents | {Intent.CORRECT})
        if intents & _PRODUCT_INTENTS or (Intent.NEXT_ITEM in intents and len(message.text.split()) > 4):
            return message._replace(stage=random.choice(["done", "done", *_PAGE_STAGES]))
        if message.stage != "done" and _is_clear_without_question(message):
            return message._replace(stage=random.choice(_PAGE_STAGES))
        return message


def _has_product_type(message: Message) -> bool:
    return any(segment.type == SpanType.PRODUCT_TYPE for segment in message.segments)


def _is_clear_without_question(message: Message) -> bool:
    """Return False for an answer such as "40", which is a size or a budget according to the question."""
    is_short = len(message.text.split()) <= 2
    return not is_short or (message.stage not in ("ask:size", "ask:budget") and not message.text.isdecimal())


def _is_statement(message: Message) -> bool:
    return message.segments[-1].type is not None and {segment.type for segment in message.segments} <= _STORY_TYPES


def _can_continue(message: Message) -> bool:
    if message.intents == {Intent.REFINE}:
        types = {segment.type for segment in message.segments}
        return _is_clear_without_question(message) and not types & _CRITIQUE_TYPES
    return len(message.intents) == 1


def _find_story_sentences(message: Message) -> Iterator[tuple[Segment, ...]]:
    """Yield the sentences of a search for a product type that only give background."""
    sentences: list[list[Segment]] = [[]]
    for segment in message.segments:
        first, *others = [segment.text] if segment.type else _SENTENCE_END.split(segment.text)
        sentences[-1].append(segment._replace(text=first))
        sentences += ([Segment(text)] for text in others)
    for sentence in sentences if _has_product_type(message) else ():
        word_count = sum(len(segment.text.split()) for segment in sentence)
        if word_count > 3 and {segment.type for segment in sentence} <= _STORY_TYPES:
            yield tuple(sentence)
