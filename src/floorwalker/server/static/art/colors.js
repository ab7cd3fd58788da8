// Maps colour names to fabric colours, which are less saturated than the CSS colours of the same names.

const SHADES = {
  "#26272b": "black noir jet onyx ebony ink",
  "#fbfaf7": "white snow chalk",
  "#efe5cf": "cream ivory ecru vanilla bone pearl",
  "#9a9da3": "gray grey heather ash smoke steel",
  "#4b4e55": "charcoal graphite slate anthracite gunmetal",
  "#c3c7ce": "silver chrome platinum",
  "#d8c5a5": "beige sand nude natural stone oatmeal champagne",
  "#a79673": "khaki taupe mushroom",
  "#bc8c58": "tan camel cognac caramel honey",
  "#734d35": "brown walnut chestnut chocolate coffee espresso mocha",
  "#c03a36": "red scarlet crimson cherry ruby",
  "#752637": "burgundy maroon wine oxblood bordeaux berry",
  "#e8a9b8": "pink rose blush",
  "#cb3b85": "fuchsia magenta raspberry",
  "#e27f38": "orange tangerine amber",
  "#f0a58a": "peach coral salmon apricot",
  "#ad5634": "rust terracotta brick copper",
  "#efc849": "yellow lemon",
  "#c8982c": "mustard ochre",
  "#d1ab55": "gold golden brass",
  "#dba691": "rosegold",
  "#9c7443": "bronze",
  "#43805a": "green emerald jade",
  "#28503c": "forest hunter pine",
  "#6d7343": "olive army moss",
  "#a9c3a8": "sage mint pistachio",
  "#a9cb4c": "lime",
  "#3f72b5": "blue royal cobalt sapphire denim",
  "#a6c6e6": "sky",
  "#25355a": "navy midnight indigo marine",
  "#48b6b8": "turquoise aqua cyan",
  "#22707a": "teal petrol",
  "#71519c": "purple violet grape",
  "#bba8d6": "lavender lilac mauve",
  "#5a2f55": "plum aubergine eggplant",
};
const TINTS = { light: "white", pale: "white", pastel: "white", baby: "white", dark: "black", deep: "black" };
const HEX_BY_WORD = new Map(
  Object.entries(SHADES).flatMap(([hex, names]) => names.split(" ").map((name) => [name, hex])),
);
const BASIC_COLORS = new Set("blue green red pink gray grey brown yellow orange purple white heather".split(" "));

/** Returns the CSS colour for a `name` such as "Dark Olive Green / White", or null. */
export function parseColor(name) {
  for (const part of name
    .toLowerCase()
    .replace("rose gold", "rosegold")
    .split(/[/,&]| and | with /)) {
    const words = part.match(/[a-z]+/g) ?? [];
    const colorWords = words.filter((word) => HEX_BY_WORD.has(word));
    const hex = HEX_BY_WORD.get(colorWords.find((word) => !BASIC_COLORS.has(word)) ?? colorWords.at(-1));
    const tint = words.find((word) => Object.hasOwn(TINTS, word));
    if (hex) return tint ? `color-mix(in srgb, ${hex} 55%, ${TINTS[tint]})` : hex;
  }
  return null;
}
