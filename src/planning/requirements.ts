/** `F1.1`, `F1.1a`, `NF2`, `R3`, `FR-003`, `FR-AUTH-01` or `REQ-1.2`. */
const ID = String.raw`(?:N?FR?|REQ|R)(?:-[A-Z]{2,12}-|-)?\d+(?:\.\d+)*[a-z]?`;

const START = new RegExp(
  String.raw`^[ \t>#|*_\x60+-]*(?:\d{1,3}[.)] +)?(?:\[[ xX]\] +)?[*_\x60[]*(${ID})(?![\p{L}\p{N}])`,
  "iu",
);
const REQUIREMENTS = /requirements|требования/i;
const LEFT_OUT = /non-?goals|out of scope/i;

const numbersIn = (ids: string[]): string[] => [...new Set(ids.map((id) => id.toUpperCase()))];

/** `F1.1` is under itself and under `F1`, and `F1.1a` is under it. */
export const isPartOf = (id: string, parent: string): boolean =>
  id.startsWith(parent) && !/^\d/.test(id.slice(parent.length));

/**
 * Those that a PRD states, each at the start of a line, a bullet, a heading or a table's row. A parent is only a
 * heading. Where a section on requirements has some, a number elsewhere is something else, such as a key or a risk.
 */
export function requirementsIn(prd: string): string[] {
  const headings: string[] = [];
  const found = prd.split("\n").flatMap((line) => {
    const level = /^#{1,6}(?= )/.exec(line)?.[0].length ?? 0;
    if (level > 0) headings.splice(level - 1, Infinity);
    // The title may well be "Product requirements".
    if (level > 1) headings[level - 1] = line;
    const id = START.exec(line)?.[1];
    const within = headings.join("\n");
    return id && !LEFT_OUT.test(within) ? { id, isInSection: REQUIREMENTS.test(within) } : [];
  });
  const inSection = found.filter(({ isInSection }) => isInSection);
  const ids = numbersIn((inSection.length > 0 ? inSection : found).map(({ id }) => id));
  return ids.filter((id) => !ids.some((other) => other.startsWith(`${id}.`)));
}

export const requirementsNamed = (text: string): string[] =>
  numbersIn(text.match(new RegExp(String.raw`\b${ID}\b`, "gi")) ?? []);
