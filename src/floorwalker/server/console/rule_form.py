"""The form of a rule, and its conversion to and from `Rule`."""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from wtforms import DateTimeLocalField, FloatField, Form, SelectMultipleField, StringField, TextAreaField
from wtforms.validators import NumberRange, Optional

from floorwalker.errors import MessageError
from floorwalker.merchandising import Rule, RuleAction
from floorwalker.merchandising.rule import DEFAULT_FACTOR, get_action_fields


class ActionText(NamedTuple):
    name: str
    summary: str
    query_label: str = "When the request has these words"


ACTIONS: dict[RuleAction, ActionText] = {
    "pin": ActionText("Pin", "Show products first, wherever they fit the request."),
    "boost": ActionText("Boost", "Move products up among the matches."),
    "bury": ActionText("Bury", "Show products after all the other matches."),
    "hide": ActionText("Hide", "Leave products out of the results."),
    "synonym": ActionText("Synonym", "Read a shopper's word as one of yours.", "When a shopper writes"),
    "redirect": ActionText("Redirect", "Send a search to one of your pages.", "When the whole search is"),
    "answer": ActionText("FAQ entry", "Answer a question in your own words.", "Question"),
}


class RuleForm(Form):  # type: ignore[misc]  # WTForms is untyped
    query = StringField(render_kw={"maxlength": 200})
    category = StringField("When the shopper is in this category", render_kw={"maxlength": 200})
    replacement = StringField("Search instead for", render_kw={"maxlength": 200})
    answer = TextAreaField("Answer", render_kw={"maxlength": 600, "rows": 4})
    url = StringField("Link", render_kw={"maxlength": 500, "placeholder": "https://"})
    products = SelectMultipleField("Products", choices=[], validate_choice=False)
    filters = TextAreaField("Or all products with", render_kw={"placeholder": "brand: Acme\ncategory: Clearance"})
    factor = FloatField(
        "Strength", [Optional(), NumberRange(1.01, 1000)], render_kw={"placeholder": f"{DEFAULT_FACTOR:g}"}
    )
    starts = DateTimeLocalField("Starts", [Optional()])
    ends = DateTimeLocalField("Ends", [Optional()])

    def select_action(self, action: RuleAction) -> None:
        """Remove the fields that a rule with `action` does not have."""
        self.rule_action = action
        self.query.label.text = ACTIONS[action].query_label
        for name in {field.name for field in self} - get_action_fields(action):
            del self[name]

    def build_rule(self) -> Rule:
        """Return the rule that was entered. Raises MessageError, which names the cause, if it is not valid."""
        if not self.validate():
            raise MessageError(" ".join(f"{field.label.text}: {field.errors[0]}" for field in self if field.errors))
        values: dict[str, Any] = {"action": self.rule_action}
        for name, value in self.data.items():
            if value := value.strip() if isinstance(value, str) else value:
                values[name] = _parse_filters(value) if name == "filters" else value
        try:
            values |= {name: values[name].astimezone() for name in ("starts", "ends") if name in values}
            return msgspec.convert(values, Rule)
        except (ValueError, OverflowError) as error:
            raise MessageError(f"{error}.") from error


def get_form_values(rule: Rule) -> dict[str, Any]:
    """Return the values with which `RuleForm` shows `rule`."""
    values = msgspec.structs.asdict(rule)
    times = {
        name: time.astimezone().replace(tzinfo=None) for name, time in values.items() if isinstance(time, datetime)
    }
    filters = "\n".join(f"{name}: {value}" for name, labels in rule.filters.items() for value in labels)
    return values | times | {"filters": filters}


def _parse_filters(text: str) -> dict[str, list[str]]:
    filters: dict[str, list[str]] = {}
    for line in filter(str.strip, text.splitlines()):
        name, _, value = line.partition(":")
        if not (name.strip() and value.strip()):
            raise MessageError(f"Each line needs a name and a value, as in “brand: Acme”, not {line!r}.")
        filters.setdefault(name.strip().casefold(), []).append(value.strip())
    return filters
