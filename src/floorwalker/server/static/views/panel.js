// "How it decides": the probabilities and question values of the last turn.

import { html, setStyleProperty } from "../dom.js";
import { formatCount, formatPercent, toSentenceCase } from "../format.js";
import { translate } from "../i18n.js";
import { describeTurn } from "./dialogue.js";

const MAX_ROW_COUNT = 5;
const QUESTION_NAMES = new Map([
  ["other", "anything else"],
  ["color", "colour"],
]);

export const renderPanel = ({ history, reply }) => [
  renderCandidateCounts(history),
  renderTopProducts(reply),
  renderQuestionValues(reply),
];

function renderCandidateCounts(history) {
  const rows = history.map((turn, index) => ({
    label: `${index + 1}. ${describeTurn(turn)}`,
    size: Math.log1p(turn.candidates ?? 0),
    valueText: turn.candidates == null ? "–" : formatCount(turn.candidates),
    isHighlighted: index === history.length - 1,
  }));
  return renderChart(
    translate("Candidates by turn"),
    rows.slice(-MAX_ROW_COUNT),
    translate("The effective number still in question, on a log scale."),
  );
}

function renderTopProducts({ products, reasoning }) {
  const rows = products
    .toSorted((a, b) => b.probability - a.probability)
    .slice(0, MAX_ROW_COUNT)
    .map(({ title, probability }, index) => ({
      label: title,
      size: probability,
      valueText: formatPercent(probability),
      isHighlighted: !index,
    }));
  return renderChart(
    translate("Likeliest products"),
    rows,
    translate("Chance that yours has not been retrieved yet: {percent}.", {
      percent: formatPercent(reasoning.outside),
    }),
  );
}

function renderQuestionValues({ question, reasoning }) {
  const rows = Object.entries(reasoning.questions)
    .map(([name, gain]) => ({
      label: translate(toSentenceCase(QUESTION_NAMES.get(name) ?? name.replaceAll("_", " "))),
      size: Math.max(gain, 0),
      valueText: (Math.max(gain, 0) * 100).toFixed(2),
      isHighlighted: name === question?.attribute,
    }))
    .sort((a, b) => b.size - a.size)
    .filter((row, index) => index < MAX_ROW_COUNT || row.isHighlighted)
    .map((row) => (row.isHighlighted ? { ...row, label: translate("{label} (asked)", row) } : row));
  const note = question
    ? translate("Expected gain, where saving one turn is worth 10.")
    : translate("No question is worth asking now.");
  return renderChart(translate("Value of each question"), rows, note);
}

function renderChart(heading, rows, note) {
  const maxSize = Math.max(...rows.map((row) => row.size)) || 1;
  const renderBar = ({ label, size, valueText, isHighlighted }) =>
    setStyleProperty(
      html(
        "li",
        { class: isHighlighted && "highlighted" },
        html("span", { title: label }, label),
        html("b", {}, valueText),
      ),
      "--share",
      size / maxSize,
    );
  return html(
    "div",
    { class: "chart" },
    html("h2", {}, heading),
    html("ol", {}, rows.map(renderBar)),
    html("p", {}, note),
  );
}
