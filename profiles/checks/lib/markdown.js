// As much of Markdown as links and anchors need.

export const MARKDOWN = /\.(md|mdx|markdown)$/i;

const FRONT_MATTER = /^---\r?\n[\s\S]*?\n---(?=\r?\n|$)/;
const FENCE = /^[ \t>]*(?:[-*+] +|\d+\. +)?((`|~)\2{2,})[^`\n]*\n[\s\S]*?(?:^[ \t>]*\1\2*[ \t]*$|(?![\s\S]))/gm;
/** Under a list item or an admonition, indented text is no code. */
const INDENTED_CODE = /(?<=^(?![-*+] |\d+[.)] |!!!|\?\?\?|===)\S.*\r?\n)(?:\r?\n)+(?:(?: {4}|\t).*\s*?(?:\n|$))+/gm;
const COMMENT = /<!--[\s\S]*?-->/g;
const CODE_SPAN = /(?<!`)(`+)(?!`)(?:.|\r?\n(?!\r?\n))+?(?<!`)\1(?!`)/g;
const LINKS = [
  /(?<!\\)\]\(\s*(?:<([^>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))(?:\s+["'(].*?["')])?\s*\)/g,
  /^ {0,3}\[(?!\^)[^\]\n]+\]:[ \t]*(?:<([^>\n]+)>|(\S+))(?:[ \t]+["'(].*)?[ \t]*$/gm,
  /<(?:a|img|source)\s[^>]*?\b(?:href|src)=(?:"([^"]+)"|'([^']+)')/gi,
];
const HEADING = /^[ \t>]*#{1,6}[ \t]+(.+?)(?:[ \t]+#+)?[ \t]*$|^(\S.*)\r?\n(?:=+|-+)[ \t]*$/gm;
const EXPLICIT_ID = /\{:? *#([^\s}]+)[^}]*\}|<\w[^>]*?\s(?:id|name)=["']([^"']+)["']/g;

/** Lines keep their numbers. */
const blank = (text, ...patterns) =>
  patterns.reduce((rest, pattern) => rest.replace(pattern, (part) => part.replace(/./g, " ")), text);

export const proseOf = (text) => blank(text, FRONT_MATTER, FENCE, INDENTED_CODE, CODE_SPAN, COMMENT);

export function linksOf(text) {
  const prose = proseOf(text);
  return LINKS.flatMap((pattern) => [...prose.matchAll(pattern)]).map((match) => ({
    target: match[1] ?? match[2],
    index: match.index,
  }));
}

/** Each heading as GitHub names it and as MkDocs does, and the ids that are spelled out. All in lower case. */
export function anchorsOf(text) {
  const body = blank(text, FRONT_MATTER, FENCE, COMMENT);
  const anchors = new Set([...body.matchAll(EXPLICIT_ID)].map((match) => (match[1] ?? match[2]).toLowerCase()));
  const repeats = new Map();
  for (const match of body.matchAll(HEADING)) {
    const slug = (match[1] ?? match[2])
      .replace(/`([^`]*)`|\]\([^)]*\)|<[^>]+>|&\w+;|\b_+([^_]+)_+\b/g, "$1$2")
      .trim()
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    const count = repeats.get(slug) ?? 0;
    repeats.set(slug, count + 1);
    anchors.add(count ? `${slug}-${count}` : slug);
    anchors.add(slug.replace(/-+/g, "-").replace(/^-|-$/g, "") + (count ? `_${count}` : ""));
  }
  return anchors;
}
