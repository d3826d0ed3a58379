import { isTaskWord, labelOf } from "./labels.ts";
import type { DocumentPlace, Markdown, Section } from "./markdown.ts";

/** What a heading, or the line that leads into a list, says of the boxes under it. */
type SectionRole = "criteria" | "legend" | "standing" | "dropped" | "optional";

const any = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "iu");

const CHANGES =
  "task|pr|pull request|commit|merge|push|change|feature|release|phase|story|step|session|sprint|iteration";
/** Beside criteria, these are more parts of a specification. */
const SPECIFIES =
  /^(technical )?constraints$|^(affected |key )?files (to (create|modify|change)|affected|changed|modified)/i;

const ROLES: [SectionRole, RegExp][] = [
  [
    "criteria",
    any(
      "^criteria|\\b(success|acceptance|exit|completion|done|quality|verification|validation|review|release|pass) criteri",
      "^(final )?(verification|validation|readiness|completion|quality|done) checklist$|^чек-?лист готовности",
      "definition of (done|ready|success)|^dod\\b|^(done|complete) when|^acceptance( checks?| checklist)?$",
      "[验驗]收(标准|標準|条件|清单)|^[验驗]收$|(成功|完成)(标准|標準|定义|条件)|(完了|成功|達成|受け?入れ?)(条件|基準|の定義)",
      "(완료|성공|수용|인수|검증) ?(조건|기준|정의)|критери[ий] |^критерии$|crit[eé]rios? de |critères? d|(akzeptanz|erfolgs|abnahme)kriterien",
    ),
  ],
  [
    "legend",
    any(
      "^((task |status |progress |priority )?(legend|key)|status(es)? (values|markers|symbols|guide|definitions))$",
      "^(状态|狀態)?(图例|圖例)$|^状态说明$|凡例|범례|^легенда|обозначения$|^(leyenda|legenda|légende|legende)( de (estados?|status))?$",
    ),
  ],
  [
    "standing",
    any(
      `\\b(before|after|for|with|on) (each|every|any) (new )?(${CHANGES})\\b|^per[- ](${CHANGES})\\b`,
      "^(checklist )?before (you )?(commit|merg|submit|push|open(ing)? a|marking|mov(e|ing) (on|to))",
      "\\b(pr|pull request|code review|pre-commit|pre-merge|commit|daily|weekly) checklist",
      "^(task|item|entry|issue|story) (template|format)$|^how to use\\b",
      "每[次个](提交|任务|功能|阶段|发布|PR)|毎回|各タスク|перед каждым|для каждой задачи|antes de cada|para cada tar|vor jede[mr]|avant chaque",
    ),
  ],
  [
    "dropped",
    any(
      "\\bout[ -]of[ -]scope|^non-goals?|^not in scope|\\bwon['’]?t[ -]?(do|fix|have|implement)|\\bnot (doing|planned)\\b",
      "^(cancell?ed|dropped|rejected|abandoned|deferred|descoped)( (items|tasks|ideas|work|features))?($| ?[/(]| to\\b)",
      "不做|范围外|スコープ外|対象外|やらないこと|범위 외|не делаем|fuera de alcance|fora d[eo] escopo|hors périmètre",
    ),
  ],
  [
    "optional",
    any(
      "^(success|key) (metrics|indicators)$|^kpis?$|成功指[标標]",
      "\\bnot (now|for now|in (this|v\\d|the mvp|mvp))|^(icebox|someday|parking lot|maybe( later)?)\\b",
    ),
  ],
];

/** A title without its signs, emphasis, bare number and closing colon. */
export function bareTitle(title: string): string {
  const label = labelOf(title);
  const text = label && !label.word ? label.rest : title.slice(0, 300);
  return text.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N})]+$|\*\*|__/gu, "");
}

const known = new WeakMap<object, SectionRole | null>();

/** Of a task or a phase, only a title that ends in criteria is no work: "Phase 5 exit criteria". */
function ownRole(holder: object, title: string): SectionRole | null {
  if (!known.has(holder)) {
    const label = labelOf(title);
    const bare = bareTitle(label?.kind ? label.rest : title);
    const role = (bare.length < 70 && ROLES.find(([, it]) => it.test(bare))?.[0]) || null;
    const namesCriteria =
      role === "criteria" &&
      /^(?:\S+ )?criteria$|^definition of done$|^\S{2,8}$/i.test(bare) &&
      label?.kind === "phase";
    known.set(holder, label?.kind && !namesCriteria ? null : role);
  }
  return known.get(holder) ?? null;
}

const specifications = new WeakMap<Markdown, boolean>();

function isSpecification(document: Markdown): boolean {
  const answer = specifications.get(document) ?? document.sections.some((it) => ownRole(it, it.title) === "criteria");
  specifications.set(document, answer);
  return answer;
}

/** The document's title says what all of it is, and not what any part is. A task's heading is work wherever it stands. */
export function roleOfSection(document: Markdown, section: Section): SectionRole | null {
  if (!section.above || section === titleOf(document)) return null;
  if (isSpecification(document) && SPECIFIES.test(bareTitle(section.title))) return "criteria";
  const role = ownRole(section, section.title) ?? roleOfSection(document, section.above);
  const label = role === "criteria" && !ownRole(section, section.title) ? labelOf(section.title) : null;
  return label && isTaskWord(label) ? null : role;
}

export const roleOf = (document: Markdown, { caption, section }: DocumentPlace): SectionRole | null =>
  (caption && ownRole(caption, caption.text)) ?? roleOfSection(document, section);

const titleOf = ({ sections: [top] }: Markdown): Section | undefined =>
  top?.below.length === 1 && top.below[0]?.level === 1 ? top.below[0] : undefined;
