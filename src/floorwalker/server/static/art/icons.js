import { svg } from "../dom.js";

const STROKES = {
  bag: "M5.5 8.5h13l1 11.5h-15zM9 11V7a3 3 0 0 1 6 0v4",
  chart: "M4 20h16M7 16V5M12 16V9M17 16v-3",
  check: "M5 12.5l4.5 4.5L19 7.5",
  chevron: "M7 10l5 5 5-5",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  minus: "M6 12h12",
  restart: "M4.5 12a7.5 7.5 0 1 0 2.6-5.7L4.5 8.7M4.5 4.2v4.5H9",
  send: "M12 19V5.5M6 11l6-6 6 6",
  star: "M12 4l2.4 5.2 5.6.7-4.2 3.8 1.1 5.6L12 16.5l-4.9 2.8 1.1-5.6L4 9.9l5.6-.7z",
  undo: "M9 5.5L4.5 10 9 14.5M4.5 10H15a4.5 4.5 0 0 1 0 9h-3",
};

export const renderIcon = (name) =>
  svg(
    "svg",
    { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: STROKES[name] }),
  );
