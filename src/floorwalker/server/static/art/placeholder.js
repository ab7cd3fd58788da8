// A drawing of the product, in its colour, for when the catalog has no image for it.

import { setStyleProperty, svg } from "../dom.js";
import { parseColor } from "./colors.js";
import { FOOTWEAR } from "./footwear.js";
import { GARMENTS } from "./garments.js";
import { getProductType } from "./product-types.js";

const LAYERS = ["wire", "body", "shade", "light", "sole", "lines"];
const DEFAULT_COLOR = "#b9b2a6";

export function renderPlaceholder({ title, colors = [], options }) {
  const productType = getProductType(title);
  const drawing = GARMENTS[productType] ?? FOOTWEAR[productType];
  // Filled halves overlap a little, or antialiasing would leave a line between them.
  const getMirrorTransforms = (shift) => [`translate(${-shift})`, `translate(${shift}) scale(-1 1)`];
  const getTransforms = (layer) =>
    productType in GARMENTS ? getMirrorTransforms(layer === "lines" ? 0 : 0.45) : [null];
  const image = svg(
    "svg",
    { class: "drawing", viewBox: "-56 0 112 120", "aria-hidden": "true", "data-kind": productType },
    LAYERS.filter((layer) => drawing[layer]).flatMap((layer) =>
      getTransforms(layer).map((transform) => svg("path", { class: `drawn-${layer}`, d: drawing[layer], transform })),
    ),
    drawing.buttons?.map((cy) => svg("circle", { class: "drawn-lines", cy, r: 0.9 })),
  );
  return setStyleProperty(image, "--product-color", parseColor(colors[0] ?? options?.Color ?? title) ?? DEFAULT_COLOR);
}
