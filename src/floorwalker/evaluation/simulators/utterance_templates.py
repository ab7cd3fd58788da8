"""Renders the acts of a TechJam user, in the kit's templates or with a perturbation."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from floorwalker.techjam.templates import ATTRIBUTE_SEPARATOR, TEMPLATES, Act

PERTURBATIONS = ("case", "cut", "reword")
_MIN_TRUNCATED_WORD_COUNT = 6
_PUNCTUATION_REMOVAL = str.maketrans(".,:;", "    ", "'")
_SEPARATORS = ("; ", " and ", ", plus ", ". Also ", " / ")
_PARAPHRASES: dict[Act, tuple[str, ...]] = {
    "browsing": (
        "Could I see your {category}? Haven't made up my mind yet.",
        "{category}, nothing specific",
        "Hello there! Thinking about getting {category} at some point.",
        "Curious which {category} you carry",
        "My old ones wore out, so I'm shopping around for {category}.",
    ),
    "buying": (
        "Find me {category} with this: {quote}",
        "I'm here to buy {category}. Non-negotiable: {quote}!",
        "{category} ({quote})",
        "The one thing I insist on is {quote}, and I'm in the market for {category}.",
        "Do you sell {category}? It's essential that it says “{quote}”.",
    ),
    "intent_override": (
        "Shopping for {category}. Something like {quote} would be nice.",
        "Any {category}? I was leaning towards {quote}",
        "{category}, maybe {quote}",
        "I saw {category} somewhere that said “{quote}”.",
    ),
    "answer": (
        "{quote}",
        "Good question. {quote}.",
        "I'd be happiest with {quote}",
        "Let me think... {quote}, that sort of thing",
        "The deciding factor for me would be {quote}.",
        "It ought to say “{quote}”",
    ),
    "override": (
        "Hold on, I've changed my mind. {quote} is what counts.",
        "Forget what I said before: {quote}",
        "Sorry, new plan! Make it {quote}.",
        "{quote} matters more than that, come to think of it",
    ),
    "decline": ("You pick the {topic}.", "Surprise me", "I'll trust your taste there."),
    "exhausted": ("Nothing to add about {topic}.", "Pass", "I've told you all I know.", "Either way works"),
    "rejection": ("Still not seeing it.", "Keep going, and ask me something", "Those aren't it"),
}


class UserAct(NamedTuple):
    name: Act
    attributes: Sequence[str] = ()
    topic: str = ""


def render_utterance(
    act: UserAct, category: str, attributes: Sequence[str], perturbation: str | None, random: Random
) -> str:
    """Return the message for `act`.

    Args:
        act: What to say.
        category: The target's category label.
        attributes: All of the target's attributes, which "cut" truncates wherever they occur.
        perturbation: One of `PERTURBATIONS`, or None.
        random: Chooses the paraphrase for "reword".
    """
    template, separator, topic = TEMPLATES[act.name], ATTRIBUTE_SEPARATOR, act.topic
    if perturbation == "reword":
        template, separator = random.choice(_PARAPHRASES[act.name]), random.choice(_SEPARATORS)
        topic = topic.replace("_", " ")
    text = template.format(category=category, quote=separator.join(act.attributes), topic=topic)
    if perturbation == "case":
        return " ".join(text.lower().translate(_PUNCTUATION_REMOVAL).split())
    for attribute in attributes if perturbation == "cut" else ():
        text = text.replace(attribute, _truncate_attribute(attribute))
    return text


def _truncate_attribute(attribute: str) -> str:
    words = attribute.split()
    return attribute if len(words) < _MIN_TRUNCATED_WORD_COUNT else " ".join(words[: len(words) // 2])
