"""The pages that list, edit and preview merchant rules."""

import secrets
import time

from msgspec.structs import replace
from starlette.responses import Response

from floorwalker.application.errors import ConflictError, NotFoundError
from floorwalker.application.merchant_rules import check_rule_targets
from floorwalker.errors import MessageError
from floorwalker.merchandising import Rule, RuleAction
from floorwalker.server.console.context import PageContext, redirect_to
from floorwalker.server.console.preview import Preview, build_preview
from floorwalker.server.console.rule_form import ACTIONS, RuleForm, get_form_values

_MAX_EXPLAINED_COUNT, _MAX_HISTORY_COUNT = 10, 20


def render_rules(context: PageContext) -> Response:
    record = context.service.rules.load_record()
    changes = record.changes[::-1][:_MAX_HISTORY_COUNT]
    return context.render_page("rules", rules=record.rules, changes=changes, actions=ACTIONS, now=time.time())


def render_editor(context: PageContext) -> Response:
    """Show the rule of the `id` parameter, or a new one that the other parameters fill in."""
    if not (id_ := context.query.get("id")):
        form = RuleForm(context.query)
        form.select_action(_parse_action(context.query.get("action")))
        return _render_form(context, form, f"{form.rule_action}-{secrets.token_hex(4)}")
    if not (rule := context.service.rules.load_record().rules.get(id_)):
        raise NotFoundError(f"There is no rule {id_!r}.")
    form = RuleForm(data=get_form_values(rule))
    form.select_action(rule.action)
    return _render_form(context, form, id_, rule)


def submit_rule(context: PageContext) -> Response:
    """Save the posted rule, or show its form again with a preview, other products to choose from, or an error."""
    form, command = RuleForm(context.form), context.form.get("command", "save")
    form.select_action(_parse_action(context.form.get("action")))
    id_ = context.form.get("id") or f"{form.rule_action}-{secrets.token_hex(4)}"
    try:
        rule = form.build_rule()
        check_rule_targets(rule, context.service.catalog_view.base)
        if command != "save":
            return _render_form(context, form, id_, rule)
        context.service.rules.store_rule(id_, rule)
    except (MessageError, NotFoundError, ConflictError) as error:
        return _render_form(context, form, id_, error=None if command == "find" else str(error))
    if context.form.get("next") in ("problems", "preview"):
        return redirect_to(context.form["next"], saved=1, text=context.form.get("text"), days=context.form.get("days"))
    return redirect_to("rules", saved=1)


def delete_rule(context: PageContext) -> Response:
    context.service.rules.store_rule(context.form.get("id", ""), None)
    return redirect_to("rules", saved=1)


def revert_change(context: PageContext) -> Response:
    revision = context.form.get("revision", "")
    context.service.rules.revert_change(int(revision) if revision.isdecimal() and len(revision) < 16 else 0)
    return redirect_to("rules", saved=1)


def render_preview(context: PageContext) -> Response:
    text, shop = context.query.get("text", "").strip(), context.shop
    product_ids = _find_product_ids(context, context.query.get("product", ""))[:1]
    preview = build_preview(shop.with_rules({}), shop, text, product_ids) if text else None
    return context.render_page("preview", preview=preview, text=text)


def _render_form(
    context: PageContext, form: RuleForm, id_: str, rule: Rule | None = None, error: str | None = None
) -> Response:
    parameters, choices = context.form or context.query, list[str]()
    if "products" in form:
        default_text = "" if form.rule_action == "answer" else form.query.data or form.category.data or ""
        found = _find_product_ids(context, parameters.get("find") or default_text)
        choices = list(dict.fromkeys([*(form.products.data or ()), *found]))
    text = parameters.get("sample") or (rule and rule.query) or ""
    return context.render_page(
        "rule",
        422 if error else 200,
        form=form,
        id=id_,
        action=ACTIONS[form.rule_action],
        parameters=parameters,
        choices=choices,
        error=error,
        time_zone=time.strftime("%Z"),
        text=text or (rule and rule.category),
        preview=_preview_rule(context, id_, rule, text) if rule else None,
    )


def _preview_rule(context: PageContext, id_: str, rule: Rule, text: str) -> Preview:
    """Compare the shop without `rule` to the shop with it, whatever its schedule."""
    rules = context.shop.manager.searcher.rules.rules
    before = context.shop.with_rules({key: each for key, each in rules.items() if key != id_})
    after = context.shop.with_rules(rules | {id_: replace(rule, starts=None, ends=None)})
    products = list(filter(context.shop.product, rule.products[:_MAX_EXPLAINED_COUNT]))
    subject = products[0] if products and rule.action == "answer" else None
    return build_preview(before, after, text or rule.category, products, subject)


def _find_product_ids(context: PageContext, text: str) -> list[str]:
    """Return the product whose id is `text`, or else the results for `text` without rules."""
    shop, text = context.shop.with_rules({}), text.strip()
    if not text:
        return []
    return [text] if shop.product(text) else [product.id for product in shop.search(text, page_size=12).products]


def _parse_action(value: str | None) -> RuleAction:
    if value not in ACTIONS:
        raise MessageError(f"action must be one of {', '.join(ACTIONS)}")
    return value
