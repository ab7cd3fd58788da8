// The history, the pending question and the active constraints.

import { parseColor } from "../art/colors.js";
import { renderIcon } from "../art/icons.js";
import { renderButton, html, renderHiddenText, setStyleProperty } from "../dom.js";
import { formatCount, formatProductCount, toSentenceCase } from "../format.js";
import { translate } from "../i18n.js";

const ACTION_TEXTS = {
  remove: "Drop “{said}”",
  reject: "Not this: {said}",
  like: "More like this: {said}",
  accept: "I'll take this: {said}",
  select: "My choice: {said}",
  deselect: "Remove from my choices: {said}",
  more: "Show me more",
  undo: "Undo",
};

export const describeTurn = (turn) =>
  turn.action in ACTION_TEXTS ? translate(ACTION_TEXTS[turn.action], turn) : turn.said;

export function renderHistory({ history, pendingTurns, isBusy }) {
  const renderExchange = (turn, className, answer) =>
    html(
      "li",
      { class: className },
      html("p", { class: "said", dir: "auto" }, renderHiddenText(translate("You: ")), describeTurn(turn)),
      answer,
    );
  const pastExchanges = history.map((turn, index) => {
    const isLast = index === history.length - 1;
    // The pending question is rendered with its options.
    const text = isLast ? turn.message : [turn.message, turn.question].join(" ");
    return renderExchange(
      turn,
      (!isLast || pendingTurns.length > 0) && "past",
      html("p", { class: "answer", tabindex: isLast && -1 }, renderHiddenText(translate("Assistant: ")), text),
    );
  });
  const typingIndicator = html(
    "p",
    { class: "typing-indicator", "aria-hidden": "true" },
    html("i"),
    html("i"),
    html("i"),
  );
  const pendingExchanges = pendingTurns.map((turn, index) => {
    const progress = index === pendingTurns.length - 1 && typingIndicator;
    return renderExchange(
      turn,
      "pending",
      isBusy ? progress : html("p", { class: "unsent" }, translate("Not sent yet")),
    );
  });
  return [...pastExchanges, ...pendingExchanges];
}

export function renderQuestion({ question: { attribute, text, options }, accepted }, takeTurn) {
  // The size of one chosen product needs an answer, and no count.
  const isAboutChoice = Boolean(accepted) && attribute === "size";
  const renderOption = ({ label, count }) => {
    // The count includes products whose stock is unknown, so it must not be called "in stock".
    const description = `${label} ${formatProductCount(count)}`;
    const color = attribute === "color" && parseColor(label);
    return renderButton(
      {
        class: "option pill",
        "aria-label": !isAboutChoice && description,
        click: () => takeTurn("choose", label, { attribute }),
      },
      color && setStyleProperty(html("span", { class: "swatch" }), "--product-color", color),
      `${label} `,
      !isAboutChoice && html("span", { class: "count" }, formatCount(count)),
    );
  };
  const skipButton = renderButton(
    { class: "option pill quiet", click: () => takeTurn("say", translate("No preference")) },
    translate("No preference"),
  );
  return [
    html("p", { id: "asked" }, text),
    options.length > 0 &&
      html(
        "div",
        { class: "options", role: "group", "aria-labelledby": "asked" },
        options.map(renderOption),
        !isAboutChoice && skipButton,
      ),
  ];
}

/** `typeNames` are product types that go with the last choice. */
export function renderComplements(typeNames, takeTurn) {
  const renderComplement = (name) =>
    renderButton(
      { class: "pill", click: () => takeTurn("say", translate("I also need {name}", { name })) },
      toSentenceCase(name),
    );
  const group = { class: "options", role: "group", "aria-labelledby": "complements-caption" };
  return (
    typeNames.length > 0 && [
      html("p", { id: "complements-caption" }, translate("Goes well with")),
      html("div", group, typeNames.map(renderComplement)),
    ]
  );
}

export const renderConstraints = (wishes, takeTurn) =>
  wishes.map(({ id, label }, index) => {
    const chip = {
      class: "wish",
      "aria-label": translate("Remove {label}", { label }),
      "data-focus-key": `wish ${index}`,
    };
    return html(
      "li",
      {},
      renderButton(
        { ...chip, click: () => takeTurn("remove", id, { said: label }) },
        html("span", {}, label),
        renderIcon("close"),
      ),
    );
  });

export const renderExamples = (texts, takeTurn) =>
  texts.map((text) =>
    html(
      "li",
      {},
      renderButton(
        { class: "example", click: () => takeTurn("say", text) },
        html("span", {}, text),
        renderIcon("send"),
      ),
    ),
  );
