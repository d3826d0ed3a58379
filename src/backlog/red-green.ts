import type { Entry, Item } from "../ports/format.ts";

// A step that asks for failing tests can never pass the checks, so it runs as one task with the work that follows it.

const TESTS = String.raw`(?:tests?|specs?)\b`;
const SAYS_RED = [
  /[([]\s*(?:TDD[:,\s-]*)?red(?: phase)?\s*[)\]]|^\W*red(?: phase)?\W{0,3}:/i,
  /^\W*RED\b|\bTDD\W+RED\b|\bRED\b.{0,40}\b[Tt]ests?\b/,
  new RegExp(
    String.raw`\b(?:write|add|create|author|commit)\s+(?:(?!to\b|for\b|fix)[\w-]+\s+){0,2}failing\s+(?:[\w/-]+\s+){0,3}${TESTS}`,
    "i",
  ),
  new RegExp(String.raw`^\W*failing\s+(?:[\w-]+\s+){0,2}${TESTS} for`, "i"),
];
const MUST_FAIL =
  /\b(?:must|should|will|expected to|(?:ensure|verify|confirm|watch|see) (?:that )?(?:they|it|them|the tests?)) fails?\b\W{0,3}(?:first|before|initially|until|at first|for now|$)|\(\W{0,9}(?:must|should|expected to) fail\W*\)|\btests? first\b/im;
const TEST_WORK = new RegExp(
  String.raw`^(?:[^\w[]*\[[^\]]{1,20}\])*\W*(?:(?:write|add|create|author)\s+(?:(?!and\b|with\b)[\w/-]+\s+){0,3}|(?:(?:unit|contract|integration|e2e|end-to-end|component|property|acceptance|regression|api)[\s/]+){1,2})${TESTS}(?!\s+(?:framework|runner|config|director|folder|environment|infra|setup|util|helper|fixture|data))`,
  "i",
);
const SAYS_GREEN =
  /\bGREEN\b|[([]\s*green\s*[)\]]|\b(?:[Mm]ake|[Gg]et|[Tt]urn|until)\b.{0,60}\b(?:pass(?:es|ing)?|green)\b/;
const ALSO_THE_WORK = /\b(?:then|and) (?:implement|fix|make\b.{0,40}\bpass)|\bred\W+(?:to\W+)?green\b/i;

export const isTestWork = ({ title }: Entry): boolean => TEST_WORK.test(title);

export const asksForRed = (title: string): boolean =>
  !ALSO_THE_WORK.test(title) && SAYS_RED.some((pattern) => pattern.test(title));

/** 2 if the text says that its tests must fail, 1 if only its place suggests it, and else 0. */
function rednessOf(item: Item, saysSo: (context: string) => boolean): number {
  const { title, description, context = "", parents } = item;
  if (item.red || asksForRed(title)) return 2;
  if (ALSO_THE_WORK.test(title)) return 0;
  if (!item.leadingTest && !isTestWork(item)) return 0;
  const stated = MUST_FAIL.test(description) || /\bTDD\b/.test(title);
  const told = saysSo(context) || parents.some((parent) => saysSo(parent.description));
  if (stated || told) return 2;
  return item.leadingTest ? 1 : 0;
}

interface Join {
  red: Item[];
  green: Item[];
}

/** `declared` is what each item says that it waits for. Statuses play no part, so a join stays as the work goes on. */
export function joinsOf(items: Item[], declared: Map<Item, Item[]>): Join[] {
  const said = new Map<string, boolean>();
  const saysSo = (text: string) =>
    said.get(text) ?? said.set(text, MUST_FAIL.test(text) || /\(TDD\)/.test(text)).get(text) === true;
  const redness = new Map(
    items.map((item) => [item, rednessOf(item, saysSo)] as const).filter(([, level]) => level > 0),
  );
  if (redness.size === 0) return [];

  // The work that names a test step, by depending on it or by saying that it turns it green.
  const named = new Map([...redness.keys()].map((item) => [item, { dependents: [] as Item[], citers: [] as Item[] }]));
  const byId = new Map([...redness.keys()].filter(({ id }) => /^T-?\d/.test(id)).map((item) => [item.id, item]));
  for (const item of items.filter((other) => !redness.has(other))) {
    for (const other of declared.get(item) ?? []) named.get(other)?.dependents.push(item);
    for (const id of (SAYS_GREEN.test(item.description) && item.description.match(/\bT-?\d+[a-z]?/g)) || []) {
      const cited = byId.get(id);
      if (cited && cited.offset < item.offset) named.get(cited)?.citers.push(item);
    }
  }

  const joins: Join[] = [];
  for (let start = 0; start < items.length; ) {
    const run = takeWhile(items, start, (item) => redness.has(item));
    start += run.length;
    const rest = takeWhile(items, start, (item) => !redness.has(item));
    start += rest.length;
    // Where the format has an order of its own, a dependency only adds to it.
    const loose = run.filter((item) => item.stage !== undefined || named.get(item)?.dependents.length === 0);
    const group = rest[0]?.parents[0];
    const reached = loose.filter((item) => redness.get(item) === 2 || item.parents[0] === group);
    joins.push({ red: reached, green: greenFor(reached, rest) });
    for (const item of run) {
      const { dependents = [], citers = [] } = named.get(item) ?? {};
      joins.push({ red: [item], green: loose.includes(item) ? citers : [...dependents, ...citers] });
    }
  }
  // One task has one agent.
  return joins
    .map(({ red, green }) => ({
      red,
      green: green.filter((item) => red.every(({ agent }) => (agent ?? null) === (item.agent ?? null))),
    }))
    .filter(({ red, green }) => red.length > 0 && green.length > 0);
}

/** Up to the last step that is marked green; else the rest of an ordered group; else one step for each test. */
function greenFor(red: Item[], rest: Item[]): Item[] {
  const [first] = rest;
  const inGroup = takeWhile(rest, 0, (item) => item.parents[0] === first?.parents[0]);
  const ordered = first?.parents[0] !== undefined && (first.parents[0].mark !== null || first.stage !== undefined);
  const marked = (ordered ? inGroup : inGroup.slice(0, 2 * red.length + 2)).findLastIndex(({ description }) =>
    SAYS_GREEN.test(description),
  );
  if (marked >= 0 && red.every((item) => !item.leadingTest || SAYS_RED.some((pattern) => pattern.test(item.title)))) {
    return inGroup.slice(0, Math.max(marked + 1, ordered ? 0 : red.length));
  }
  return ordered ? inGroup : rest.slice(0, red.length);
}

function takeWhile<T>(list: T[], start: number, holds: (item: T) => boolean): T[] {
  let end = start;
  while (end < list.length && holds(list[end] as T)) end++;
  return list.slice(start, end);
}
