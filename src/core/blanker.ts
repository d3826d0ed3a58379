export interface KnownSecret {
  name: string;
  value: string;
}

interface Range {
  start: number;
  end: number;
  name: string;
}

/** Keys that their issuers have made recognisable: the ways in which each kind starts, and what follows. */
const KINDS: [prefixes: string[], rest: RegExp][] = [
  [["AKIA", "ASIA"], /[0-9A-Z]{16}\b/],
  [["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "hf_"], /[A-Za-z0-9]{30,255}\b/],
  [["xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-"], /[\w=-]{20,400}/],
  [["github_pat_", "glpat-", "sk_live_", "rk_live_", "ATATT"], /[\w=-]{20,400}/],
  [["sk-"], /(?=[\w-]{0,40}\d)(?=[\w-]{0,60}[A-Za-z0-9]{12})[\w-]{24,400}/],
  [["AIza"], /[\w-]{35}/],
];

const KEY_PREFIXES = KINDS.flatMap(([prefixes]) => prefixes);

export const KEY_SHAPES = new RegExp(
  KINDS.map(([prefixes, rest]) => `\\b(?:${prefixes.join("|")})${rest.source}`).join("|"),
  "g",
);

const ESCAPE = "\x1b";
/** What a terminal's output may hold in the middle of a secret: colours, moves of the cursor, and CR before LF. */
const UNSEEN = new RegExp(`${ESCAPE}\\[[0-9;:?]{0,40}[A-Za-z]|\\r{1,2}(?=\\n)`, "g");
const UNSEEN_BEGUN = new RegExp(`(?:${ESCAPE}(?:\\[[0-9;:?]{0,40})?|\\r{1,2})$`);
/** A frame's character, as text and as bytes that are read as latin1. */
const FRAME = "[\\u2500-\\u259f]|\\xe2[\\x94-\\x96][\\x80-\\xbf]";
/** What a program that wraps its own lines may put there too: a line's end, padding and a frame. */
const GAP = new RegExp(`(?:[ \\r\\n]|${ESCAPE}\\[[0-9;:?]{0,40}[A-Za-z]|${FRAME}){1,1000}`, "g");
const GAP_BEGUN = new RegExp(`(?:${ESCAPE}(?:\\[[0-9;:?]{0,40})?|\\xe2[\\x94-\\x96]?)$`);
const BREAK = new RegExp(`[\\n${ESCAPE}]`);
/** One word of ASCII, since unwrapping takes out all blanks and frames. */
const WRAPPABLE = /^[!-~]+$/;
/** The end of a stream in which a wrapped secret may have begun. */
const LONGEST_WRAPPED = 16 * 1024;
const KEY_BEGUN = new RegExp(`\\b(?:${KEY_PREFIXES.join("|")})[\\w=-]{0,400}$`);
const LONGEST_KEY = 420;

/** The text as a terminal shows it. */
export const seenOf = (text: string): string => text.replace(UNSEEN, "");

/** The text with its wrapped lines put together, and so with no blanks. */
const unwrapped = (text: string): string => text.replace(GAP, "");

/** Finds known secrets, and keys of a known shape, in text. */
export class Blanker {
  readonly #spellings: KnownSecret[];
  readonly #wrappable: KnownSecret[];

  /** Of two secrets with one value, the first gives the name. `encode` suits them to text that stands for bytes. */
  constructor(secrets: KnownSecret[], encode = (text: string) => text) {
    const named = secrets.flatMap(({ name, value }) => spellingsOf(value).map((it) => [it, name] as const));
    this.#spellings = [...new Map(named.reverse())].map(([value, name]) => ({
      name: encode(name),
      value: encode(value),
    }));
    const values = new Set(secrets.map(({ value }) => value));
    this.#wrappable = this.#spellings.filter(({ value }) => values.has(value) && WRAPPABLE.test(value));
  }

  /** Each secret becomes `<NAME>`. */
  blank(text: string): string {
    let blanked = "";
    let from = 0;
    for (const { start, end, name } of this.spansIn(text)) {
      blanked += `${text.slice(from, start)}<${name}>`;
      from = end;
    }
    return blanked + text.slice(from);
  }

  /** Where the secrets stand, in order. Secrets that overlap are one span. */
  spansIn(text: string): Range[] {
    const seen = seenOf(text);
    const shown = seen === text ? [] : placed(this.#find(seen), text, UNSEEN);
    // The text is searched as it stands too, since a broken escape takes a secret's first letter for its own last.
    return merged([...shown, ...this.#find(text), ...this.#findWrapped(text)]);
  }

  /** How much of a stream's text can be blanked for good. The rest may prove to be the start of a secret. */
  settledLength(text: string): number {
    const whole = text.length - (UNSEEN_BEGUN.exec(text.slice(-50))?.[0].length ?? 0);
    const seen = seenOf(text.slice(0, whole));
    const begun = this.#begunLength(seen);
    const cut = Math.min(
      begun > 0 ? placesIn(text, UNSEEN)(seen.length - begun) : whole,
      text.length - this.#begunLength(text),
      text.length - this.#wrappedBegunLength(text.slice(-LONGEST_WRAPPED)),
    );
    if (cut === text.length) return cut;
    return this.spansIn(text).find(({ start, end }) => start < cut && cut < end)?.start ?? cut;
  }

  #find(text: string): Range[] {
    const found = occurrences(text, this.#spellings);
    for (const { 0: key, index } of text.matchAll(KEY_SHAPES))
      found.push({ start: index, end: index + key.length, name: "secret" });
    return found;
  }

  #findWrapped(text: string): Range[] {
    if (this.#wrappable.length === 0 || !BREAK.test(text)) return [];
    const spans = placed(occurrences(unwrapped(text), this.#wrappable), text, GAP);
    return spans.filter(({ start, end }) => BREAK.test(text.slice(start, end)));
  }

  #wrappedBegunLength(text: string): number {
    if (this.#wrappable.length === 0) return 0;
    const joined = unwrapped(text.replace(GAP_BEGUN, ""));
    const begun = Math.max(...this.#wrappable.map(({ value }) => overlapOf(joined, value)));
    return begun > 0 ? text.length - placesIn(text, GAP)(joined.length - begun) : 0;
  }

  /** How much of the text's end may be the start of a secret. */
  #begunLength(text: string): number {
    const starts = [...KEY_PREFIXES, ...this.#spellings.map(({ value }) => value)];
    const key = KEY_BEGUN.exec(text.slice(-LONGEST_KEY))?.[0] ?? "";
    return starts.reduce((most, value) => Math.max(most, overlapOf(text, value)), key.length);
  }
}

function occurrences(text: string, secrets: KnownSecret[]): Range[] {
  const found: Range[] = [];
  for (const { name, value } of secrets) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length))
      found.push({ start, end: start + value.length, name });
  }
  return found;
}

/** Where spans that were found in the text without its `gaps` stand in the text. */
function placed(spans: Range[], text: string, gaps: RegExp): Range[] {
  const placeOf = placesIn(text, gaps);
  return merged(spans).map(({ start, end, name }) => ({ start: placeOf(start), end: placeOf(end - 1) + 1, name }));
}

function merged(found: Range[]): Range[] {
  const spans: Range[] = [];
  for (const span of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = spans.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else spans.push(span);
  }
  return spans;
}

/** A value as it is, as JSON, a URL, base64 and hex hold it, and each line that is a long word, as a key's are. */
function spellingsOf(value: string): string[] {
  const words = value.split("\n").flatMap((line) => /^\s*([\w+/=-]{12,})\s*$/.exec(line)?.[1] ?? []);
  const encoded = /^[ -~]*$/.test(value) ? [encodeURIComponent(value), ...inBase64(value), inHex(value)] : [];
  return [seenOf(value), JSON.stringify(value).slice(1, -1), ...encoded, ...words].filter(Boolean);
}

/** For each of the three places at which it can start in a longer text, the characters that it alone decides. */
const inBase64 = (value: string): string[] =>
  [0, 1, 2].map((before) =>
    btoa(" ".repeat(before) + value).slice(Math.ceil((before * 4) / 3), Math.floor(((before + value.length) * 4) / 3)),
  );

const inHex = (value: string): string => value.replace(/./g, (char) => char.charCodeAt(0).toString(16));

/** The length of the longest end of the text that begins the value, short of the whole value. */
function overlapOf(text: string, value: string): number {
  const first = value.charAt(0);
  for (let at = text.indexOf(first, text.length - value.length + 1); at >= 0; at = text.indexOf(first, at + 1)) {
    if (value.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}

/** Returns the way from an offset in the text without its `gaps` to the offset in the text. Ask in rising order. */
function placesIn(text: string, gaps: RegExp): (seenOffset: number) => number {
  const unseen = text.matchAll(gaps);
  let next: RegExpExecArray | undefined;
  let skipped = 0;
  return (offset) => {
    for (next ??= unseen.next().value; next && next.index <= offset + skipped; next = unseen.next().value)
      skipped += next[0].length;
    return offset + skipped;
  };
}
