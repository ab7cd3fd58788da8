"""The language model as a parser. Its parse is linked like the offline one, which stands if the call fails."""

import dataclasses
import logging

from msgspec.structs import replace

from floorwalker.answering import ShopInformation
from floorwalker.constraints import Constraint, TextConstraint
from floorwalker.dialogue.fallback_parser import OfflineResult
from floorwalker.dialogue.reference_resolution import ReferenceResolver
from floorwalker.dialogue.state import State
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.linking.message_text import redact_private_spans
from floorwalker.linking.utterance import SEARCH_INTENTS
from floorwalker.llm import output_validation as validation
from floorwalker.llm.gateway import Gateway
from floorwalker.llm.prompt import ParserOutput, build_prompt
from floorwalker.llm.retrieval import CandidateRetriever, Candidates
from floorwalker.llm.transport import ModelError
from floorwalker.llm.uncertainty import is_uncertain
from floorwalker.ranking import Ranker

logger = logging.getLogger("floorwalker.llm")


class LlmParser:
    """With `gateway` and `information` bound, it is a `FallbackParserFactory`. Threads may share it."""

    def __init__(
        self, gateway: Gateway, information: ShopInformation, ranker: Ranker, resolver: ReferenceResolver
    ) -> None:
        self._gateway, self._settings = gateway, gateway.settings
        self._retriever = CandidateRetriever(ranker, resolver, information)

    def revise_utterance(self, offline: OfflineResult, state: State, context: LinkingContext) -> Utterance:
        utterance = offline.utterance
        if self._settings.when == "unsure" and not is_uncertain(offline, context, expands_needs=self._settings.expand):
            return utterance
        candidates = self._retriever.retrieve_candidates(offline, state, context)
        prompt = build_prompt(utterance.text, state, candidates)
        try:
            if completion := self._gateway.complete_chat(prompt):
                utterance.usage = completion.usage
                utterance = self._link_output(completion.decode_output(ParserOutput), offline, candidates, context)
                self._gateway.cache_completion(prompt, completion)
        except ModelError as error:
            logger.warning("The language model failed, so the turn was answered offline: %s.", error)
        return utterance

    def _link_output(
        self, output: ParserOutput, offline: OfflineResult, candidates: Candidates, context: LinkingContext
    ) -> Utterance:
        text = offline.utterance.text
        parse, meanings = validation.validate_parse(text, output, offline.parse)
        utterance = offline.link_parse(*validation.rewrite_message(text, parse, meanings, context))
        if self._settings.expand and utterance.has_intent(*SEARCH_INTENTS):
            type_ids = validation.validate_types(output.types, candidates, context)
            _resolve_need(utterance, type_ids, validation.validate_words([*output.words, *output.types[:1]], context))
        return dataclasses.replace(
            utterance,
            text=text,
            public_text=min(offline.utterance.public_text, redact_private_spans(text, parse), key=len),
            subject_keys=validation.validate_products(output.products, candidates),
            judgments=validation.validate_passages(output.passages, candidates),
            usage=offline.utterance.usage,
        )


def _resolve_need(utterance: Utterance, type_ids: tuple[str, ...], words: tuple[str, ...]) -> None:
    """Store `type_ids` and `words` in the need constraint of `utterance`, which is added if there is none.

    The `words` replace the hidden constraints on the words of the shopper's story.
    """
    if not (type_ids or words):
        return
    needs = [each for each in utterance.constraints if isinstance(each, TextConstraint) and each.is_need]
    need = needs[0] if needs else TextConstraint(text="", is_need=True)
    utterance.constraints = [
        each for each in utterance.constraints if each is not need and not (words and _is_context(each))
    ]
    utterance.constraints.append(replace(need, type_ids=type_ids, listing_words=words))


def _is_context(constraint: Constraint) -> bool:
    return constraint.is_ranking_only and bool(constraint.stems) and not (constraint.label or constraint.is_negated)
