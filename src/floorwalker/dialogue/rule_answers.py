"""Adds the merchant's answer and redirect rules to the answers of a turn."""

from floorwalker.answering import Answer, Answerer, Question
from floorwalker.answering.faq import build_rule_answer, match_answer_rule
from floorwalker.dialogue.turn_answers import TurnAnswers
from floorwalker.dialogue.turn_update import TurnUpdate
from floorwalker.merchandising import RuleSet
from floorwalker.nlu.protocol import Intent

_QUESTION_INTENTS = Intent.POLICY, Intent.PRODUCT_QUESTION, Intent.SUPPORT, Intent.HELP, Intent.CHAT


def apply_answer_rules(
    turn: TurnAnswers, update: TurnUpdate, rules: RuleSet, answerer: Answerer, language: str
) -> TurnAnswers:
    """Return `turn` with the answers and the redirect that `rules` give to the message of `update`."""
    utterance = update.utterance
    if not (rules and utterance.text):
        return turn
    message = Question(utterance.text, language=language)
    if rule := rules.find_answer(utterance.text):
        return TurnAnswers([build_rule_answer(rule, message)])
    if url := rules.find_redirect(utterance.text):
        answered = [answer for answer in turn.answers if answer.source]
        text = message.localizer.format_message("reply.redirect", url=url)
        return turn._replace(answers=[Answer(text, url), *answered], redirect=url)

    def select_answer(answer: Answer) -> Answer:
        text = (utterance.question if answer.product else utterance.shop_question) or utterance.text
        question = message._replace(text=text)
        if answer.product and (match := match_answer_rule(question, rules.list_answers(answer.product))):
            return (
                build_rule_answer(match[0], question, answer.product) if match[1] == 1 or not answer.source else answer
            )
        if (answer.product and answer.source) or not (match := match_answer_rule(question, rules.list_answers(None))):
            return answer
        is_better = not answer.source or match[1] >= answerer.score_shop_question(question)
        return build_rule_answer(match[0], question) if is_better else answer

    if turn.comparison:
        return turn
    may_be_question = update.is_digression and utterance.has_intent(*_QUESTION_INTENTS)
    selected = map(select_answer, turn.answers or ([Answer("")] if may_be_question else []))
    return turn._replace(answers=list({answer.text: answer for answer in selected if answer.text}.values()))
