// Selects the placeholder drawing for a product's title.

// A `$` marks a word with other senses ("ring light", "table top"), which counts only at the end of the name.
const NOUNS = {
  tee: "t-?shirts?|tees?|tops?$",
  tank: "tank tops?|tanks?$|camisoles?|camis?|vests?",
  polo: "polo shirts?|polos?$",
  shirt: "shirts?|blouses?|tunics?|kurtas?|pajamas|pyjamas",
  sweater: "sweaters?|jumpers?$|pullovers?|sweatshirts?|turtlenecks?",
  cardigan: "cardigans?",
  hoodie: "hoodies?|hoody",
  puffer: "puffer jackets?|puffers?|down jackets?",
  parka: "parkas?|anoraks?|rain ?(?:jacket|coat)s?",
  jacket: "jackets?|windbreakers?",
  blazer: "blazers?|suits?$",
  coat: "(?:over|trench ?)?coats?",
  dress: "(?:sun)?dress(?:es)?|gowns?",
  jumpsuit: "jumpsuits?|rompers?|overalls|dungarees",
  skirt: "skirts?",
  pants: "(?:sweat)?pants?|jeans?|trousers?|chinos|joggers",
  leggings: "leggings?|tights",
  shorts: "shorts|trunks|boxers|briefs",
  swimsuit: "swimsuits?|bathing suits?|bodysuits?|leotards?",
  bra: "bras?|bralettes?|bikinis?",
  sock: "socks?",
  beanie: "beanies?",
  hat: "hats?|caps?$",
  scarf: "scarf|scarves|shawls?",
  glove: "gloves?|mittens?|mitts?",
  sneaker: "sneakers?|trainers|shoes?",
  loafer: "dress shoes?|loafers?|brogues|oxfords|moccasins?",
  hikingBoot: "(?:hiking|snow|work|walking) boots?",
  tallBoot: "(?:rain|riding) boots?|wellies|wellingtons",
  boot: "boots?|booties?",
  heel: "pumps|heels|stilettos?",
  flat: "flats|ballerinas",
  slipper: "slippers?|mules|clogs",
  sandal: "sandals?|flip.flops?|slides$",
  hoops: "(?:hoop|huggie) earrings?|hoops$",
  studs: "stud earrings?|studs$",
  earrings: "earrings?",
  necklace: "necklaces?|pendants?$|chokers?",
  bracelet: "bracelets?|bangles?|anklets?",
  ring: "rings?$",
  watch: "watch(?:es)?$",
  glasses: "sunglasses|eyeglasses|goggles?",
  backpack: "backpacks?|rucksacks?",
  bag: "(?:hand)?bags?$|totes?|purses?|satchels?",
};
export const PRODUCT_TYPES = Object.keys(NOUNS);
const NOUN_PATTERN = new RegExp(
  `\\b(?:${Object.values(NOUNS)
    .map((nouns) => `(${nouns})`)
    .join("|")})\\b`,
  "gi",
);
const NAME_TERMINATOR = / (?:with|for|in|[-–|]) |[,(]/i;

/** Returns the product type of `title`. Its head noun is the last one: a dress shirt is a shirt, and a shirt dress is a dress. */
export function getProductType(title) {
  const match = [...title.split(NAME_TERMINATOR)[0].trim().matchAll(NOUN_PATTERN)].at(-1);
  return match ? PRODUCT_TYPES[match.slice(1).findIndex(Boolean)] : "other";
}
