"""Links a message in a language that has no parser."""

from msgspec.structs import replace

from floorwalker.constraints import Constraint, TermConstraint, TextConstraint
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.phrase_linker import link_clause
from floorwalker.linking.requirements import hide_constraint
from floorwalker.linking.utterance import Utterance
from floorwalker.nlu.protocol import Intent


def link_keywords(text: str, context: LinkingContext) -> Utterance:
    """Return a search for the words of `text` that listings have. The others were not understood, so they only rank."""
    constraints: list[Constraint] = []
    for each in link_clause(text, context.catalog_context):
        is_number = len(each.stems) == 1 and each.stems[0][0].isdecimal()  # it may be a price, a size or an age
        is_found = any(map(context.terms.get_phrase_frequency, each.stems)) or not isinstance(each, TermConstraint)
        constraints.append(replace(each, is_optional=is_number) if is_found else hide_constraint(each))
    constraints.append(TextConstraint(text=text))
    return Utterance(text, {Intent.SEARCH}, constraints, public_text=text, is_unsupported_language=True)
