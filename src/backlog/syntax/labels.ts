/** The numbering that a title starts with: `Task 2`, `阶段一`, `第3天`, `T-001`, `2.1`. */
export interface Label {
  /** In lower case; empty for a bare number. */
  word: string;
  /** In digits, whatever its script: `2`, `2.1`, `2a`. */
  number: string;
  /** As it is written, and what follows it. */
  written: string;
  rest: string;
  /** Nothing sets the number off from words that go on from it, as in "404 page" or "Python 3 support". */
  isRunOn: boolean;
  /** Whether its word names one piece of work or a stretch of a plan, in a language that whilly knows. */
  kind: "task" | "phase" | null;
}

const TASK_WORDS =
  /^(?:(?:sub-?)?tasks?|iterations?|(?:user )?stor(?:y|ies)|tickets?|work items?|任[务務]|タスク|작업|태스크|задач[аиеу]?|tareas?|tarefas?|aufgaben?|tâches?)$/u;
const STEP_WORDS = /^(?:steps?|步[骤驟]?|ステップ|шаг[аиеу]?|pass?os?|schritte?)$/u;
const PHASE_WORDS =
  /^(?:phases?|stages?|milestones?|sprints?|weeks?|days?|waves?|epics?|chunks?|m|[阶階]段|里程碑|天|[周週]|期|フェーズ|段階|日目|단계|주차|일차|этап[аыеу]?|фаз[аыеу]|день|неделя|спринт|fases?|etapas?|étapes?|semanas?|d[ií]as?|woche|meilenstein|stufe)$/u;
/** Ids of things that a plan lists and nobody does: requirements, criteria, decisions, risks and test cases. */
const NOT_WORK = /^(?:n?fr|req|ac|sc|adr|dec|d|r|risk|q|oq|tc|uc|br|cve|utf|iso|rfc|sha)$/;

const HAN = "一二三四五六七八九";
const ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];
const ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

const DIGITS = String.raw`\d{1,4}(?:[.-]\d{1,3}(?!\d))*[a-zA-Z]?(?![\p{sc=Latin}\d%])`;
const IN_HAN = `[${HAN}十零]{1,3}`;
const IN_LETTERS = String.raw`(?<=\s)(?:[IVX]{2,4}|[A-Z](?:\.?\d{1,2})?|${ENGLISH.map((it) => `[${it[0]?.toUpperCase()}]${it.slice(1)}`).join("|")})(?![\p{L}\p{N}/])`;
const LEAD = String.raw`^(?:\[[xX]\]|[^\p{L}\p{N}])*`;
const FORMS = [
  String.raw`(?:第|제)\s*(?<number>${DIGITS}|${IN_HAN})\s*(?<word>[阶階]段|段階|단계|フェーズ|\p{L})`,
  String.raw`(?<number>\d{1,3})\s?(?<word>단계|주차|일차|日目|(?<=[\d\s])(?:этап|день|неделя))`,
  String.raw`(?<number>\d{1,2})(?:st|nd|rd|th|-?[йя]|[ºª°])\s(?<word>\p{L}{2,16})`,
  String.raw`(?<word>[A-Z][A-Z\d]{0,9}(?:[-_][A-Z][A-Z\d]{0,9}){0,2})[-_](?<number>${DIGITS})`,
  `(?<number>${DIGITS}|${IN_HAN}(?=[、.．]))`,
  String.raw`(?<word>(?:[Uu]ser |[Ww]ork |[Ss]ub-)?[\p{L}\p{M}]{1,20}?)(?:\s{0,2}[-_#№]?\s?)(?<number>${DIGITS}|(?<=\p{sc=Han})${IN_HAN}|${IN_LETTERS})`,
  String.raw`(?<word>[\p{L}\p{M}]{1,20}(?: [\p{L}\p{M}]{1,20}){1,2}) (?<number>\d{1,2})(?=\s*(?:$|[:：(*—–]|[.-]\s))`,
].map((form) => new RegExp(`${LEAD}(?<written>${form})`, "u"));

export function labelOf(title: string): Label | null {
  // The digits of any script become plain ones, and the mark of a keycap goes.
  const text = title
    .slice(0, 300)
    .replace(/[\p{N}．]/gu, plainDigit)
    .replace(/\uFE0F?\u20E3/g, ".");
  for (const form of FORMS) {
    const match = form.exec(text);
    if (!match?.groups) continue;
    const { written = "", number = "", word = "" } = match.groups;
    const rest = text.slice(match[0].length).replace(/^[\s*_`~\]).:：、—–-]+/, "");
    const isRunOn = /^ \p{Ll}/u.test(text.slice(match[0].length)) && !number.includes(".");
    // "Tasks 2025" is a year's.
    const kind = /^(?:19|20)\d\d$/.test(number) ? null : kindOf(word, written);
    return { word: word.toLowerCase(), number: inDigits(number), written, rest, isRunOn, kind };
  }
  return null;
}

/** Unicode lays each script's digits out in a row, from zero. */
function plainDigit(sign: string): string {
  const [plain, code = 0] = [sign.normalize("NFKC"), sign.codePointAt(0)];
  if (plain !== sign || !/\p{Nd}/u.test(sign)) return plain;
  let value = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(code - value - 1))) value++;
  return String(value % 10);
}

function kindOf(word: string, written: string): Label["kind"] {
  const lower = word.toLowerCase();
  if (PHASE_WORDS.test(lower)) return "phase";
  const isId = /^(?:[A-Z][\w-]*[-_]|T)\d/.test(written) && !/[a-z]{2}/.test(word) && !NOT_WORK.test(lower);
  return isId || TASK_WORDS.test(lower) || STEP_WORDS.test(lower) ? "task" : null;
}

export const isTaskWord = ({ word }: Label): boolean => TASK_WORDS.test(word);

export const isStepWord = ({ word }: Label): boolean => STEP_WORDS.test(word);

export const namesNoWork = ({ word }: Label): boolean => NOT_WORK.test(word);

function inDigits(number: string): string {
  const lower = number.toLowerCase();
  const spelt = Math.max(ROMAN.indexOf(lower), ENGLISH.indexOf(lower)) + 1;
  if (spelt > 0) return String(spelt);
  if (!/\p{sc=Han}/u.test(number)) return lower.replaceAll("-", ".").replace(/(?<!\d)0+(?=\d)/g, "");
  const [tens = "", units] = number.split("十");
  const digit = (sign: string) => (sign ? HAN.indexOf(sign) + 1 : 0);
  return String(units === undefined ? digit(tens) : (digit(tens) || 1) * 10 + digit(units));
}

const collator = new Intl.Collator("en", { numeric: true });

export const byNumber = (a: Label, b: Label): number => collator.compare(a.number, b.number);

/** The same for `Task 2`, `tasks 2` and `задачи 2`. */
export const keyOf = (label: Label): string => `${seriesOf(label)} ${label.number}`;

export function seriesOf(label: Label): string {
  if (isStepWord(label)) return "step";
  return (isTaskWord(label) || label.kind === "phase" ? label.kind : null) ?? label.word;
}

/** `T-001` stays as it is, `Task 2` is `task-2`, and a word in another script gives way to an English one. */
export function idOf({ word, number, kind, written }: Label): string {
  if (/^[A-Z\d][A-Z\d_.-]*[a-z]?$/.test(written)) return written;
  return `${/^[a-z -]+$/.test(word) ? word.replaceAll(" ", "-") : (kind ?? "part")}-${number}`;
}
