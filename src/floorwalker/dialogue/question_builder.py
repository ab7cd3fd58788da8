"""Turns the policy's questions into options. An option's count is the total of the search that choosing it makes."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct

from floorwalker.catalog.sizes import get_size_sort_key
from floorwalker.constraints import PRICE, Constraint, PhraseConstraint, RangeConstraint, ValueConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.dialogue.reply import Option, Question
from floorwalker.dialogue.state import PendingQuestion
from floorwalker.extraction.attribute_extractor import BRAND_NAME, SIZE_NAME
from floorwalker.index import Facets, PriceRange
from floorwalker.lexicon import COLOR
from floorwalker.linking import LinkingContext
from floorwalker.matching import ConstraintMatcher, VariantMatch
from floorwalker.nlg import capitalize_text, labels, load_localizer, messages
from floorwalker.policy.user_model import QuestionCandidate
from floorwalker.search import Searcher, SearchRequest

RELAXATION_TOPIC = "relax"


class QuestionConfig(Struct, frozen=True, forbid_unknown_fields=True):
    max_attempt_count: int = 4  # questions whose options are counted before none is asked
    min_coverage: float = 0.05  # of the matches, by a question's options; less means unrepresentative candidates
    max_relaxation_count: int = 5


class CountedQuestion(NamedTuple):
    question: Question
    pending: PendingQuestion


class QuestionBuilder:
    """Questions and options are in the language of the messages of `context`."""

    def __init__(self, searcher: Searcher, context: LinkingContext, config: QuestionConfig | None = None) -> None:
        self._searcher, self._lexicon, self._config = searcher, context.lexicon, config or QuestionConfig()
        self._message_lexicon = context.message_lexicon
        self._localizer = load_localizer(context.message_locale.language)

    def build_refinement(
        self, request: SearchRequest, total: int, candidates: Sequence[QuestionCandidate], facets: Facets
    ) -> CountedQuestion | None:
        """Return the first of `candidates` that offers a choice among the `total` matches of `request`."""
        limited = {each.attribute for each in request.constraints if isinstance(each, RangeConstraint)}
        for candidate in candidates[: self._config.max_attempt_count]:
            options = self._build_options(candidate, facets)
            amounts = (amount for label in options for amount in self._lexicon.locale.units.extract_amounts(label))
            if limited and any(dimension in limited for dimension, _ in amounts):
                continue  # the shopper has said "500 ml" already
            counted = self.count_options(request, PendingQuestion(candidate.topic, candidate.attribute, options))
            counts = [option.count for option in counted.question.options]
            is_narrowing = min(counts, default=total) < total or candidate.attribute in (SIZE_NAME, COLOR)
            is_choice = len(counts) > 1 and is_narrowing and sum(counts) >= self._config.min_coverage * total
            if is_choice or candidate.attribute is None:
                return counted
        return None

    def build_relaxation(
        self, request: SearchRequest, matchers: Sequence[ConstraintMatcher], closest: Iterable[VariantMatch]
    ) -> CountedQuestion | None:
        """Offer each constraint whose removal gives matches, or else the sets that the `closest` products miss."""
        active = {each.id for each in request.constraints if each.is_required or each.label}
        relaxable = {
            index: matcher.constraint
            for index, matcher in enumerate(matchers)
            if matcher.is_required and matcher.constraint.id in active and _is_relaxable(matcher.constraint)
        }
        singles = [[constraint] for constraint in reversed(relaxable.values())]
        missed = (
            [each for index, each in relaxable.items() if match.statuses[index] < matchers[index].min_status]
            for match in closest
        )
        for sets in (singles, [each for each in missed if len(each) > 1]):
            relaxations = {
                self._format_relaxation(each): [constraint.id for constraint in each]
                for each in sets[: self._config.max_relaxation_count]
            }
            counted = self.count_options(request, PendingQuestion(RELAXATION_TOPIC, relaxations=relaxations))
            if counted.question.options:
                return counted
        return None

    def count_options(self, request: SearchRequest, pending: PendingQuestion) -> CountedQuestion:
        """Count the options of `pending`, and drop those that have no match."""
        constraints = request.constraints
        constraint_sets = [[*constraints, option] for option in pending.options.values()]
        for ids in pending.relaxations.values():
            removed = {each.label for each in constraints if each.id in ids}
            constraint_sets.append([each for each in constraints if each.label not in removed])
        counts = dict(zip(pending.labels, self._searcher.count_matches(request, constraint_sets), strict=True))
        topic, attribute = pending.topic, pending.attribute
        text = messages.format_question(
            topic, attribute, self._message_lexicon, has_type=any(map(is_product_type, constraints))
        )
        return CountedQuestion(
            Question(attribute or topic, text, [Option(label, count) for label, count in counts.items() if count]),
            PendingQuestion(
                topic,
                attribute,
                {label: option for label, option in pending.options.items() if counts[label]},
                {label: ids for label, ids in pending.relaxations.items() if counts[label]},
            ),
        )

    def _format_relaxation(self, constraints: Sequence[Constraint]) -> str:
        quoted = self._localizer.quote_labels(list(dict.fromkeys(each.label for each in constraints)))
        return self._localizer.format_message("option.drop", labels=quoted)

    def _build_options(self, candidate: QuestionCandidate, facets: Facets) -> dict[str, Constraint]:
        name, options = candidate.attribute or "", dict[str, Constraint]()
        for option in candidate.options:
            if isinstance(option, PriceRange):
                label = labels.format_price_band(option, self._searcher.index.statistics.currency, self._localizer)
                low, high = option.low or None, None if option.high == inf else option.high
                options[capitalize_text(label)] = RangeConstraint(label=label, attribute=PRICE, low=low, high=high)
            else:
                value = facets.get_label(option)
                values = (self._lexicon.locale.normalize_phrase(value) if name == BRAND_NAME else value,)
                options[value] = ValueConstraint(
                    label=labels.format_value(name, value, self._message_lexicon), attribute=name, values=values
                )
        # "Pockets" is no alternative to "Chest pocket".
        broader = {parent for label in options for parent in self._lexicon.get_ancestors(name, label)[1:]}
        ordered = sorted(options, key=get_size_sort_key) if name == SIZE_NAME else options
        names = {label: labels.get_value_name(name, label, self._message_lexicon) for label in ordered}
        return {
            label if text == label else capitalize_text(text): options[label]
            for label, text in names.items()
            if label not in broader
        }


def _is_relaxable(constraint: Constraint) -> bool:
    is_safety_related = isinstance(constraint, PhraseConstraint) and constraint.requires_explicit_absence
    return not (is_product_type(constraint) or is_safety_related)
