import type { PlanSummary } from "../app/live/plan-summary.ts";
import { shownTask } from "../app/live/shown-task.ts";
import { assertDefined } from "../core/errors.ts";
import type { TaskState } from "../core/state.ts";
import { shorten } from "../core/text.ts";
import type { Key } from "../terminal/input.ts";
import type { Navigation } from "./controls.ts";
import { LineEditor } from "./line-editor.ts";
import type { PanelFacts } from "./model.ts";
import { type Model, newViewport, type Page, type Prompt, type Viewport } from "./model.ts";
import { SURFACES } from "./surfaces/index.ts";
import type { Row, Surface } from "./surfaces/surface.ts";

interface Cursor {
  /** Null until there is a row to select, and at the top of a list that gains its rows there. */
  key: string | null;
  index: number;
  viewport: Viewport;
}

/** Where the person is in the panel: the surface, the selection, the filter, and any open page or question. */
export class Ui implements Navigation {
  page: Page | null = null;
  prompt: Prompt | null = null;
  message: Model["message"] = null;
  pausing = false;
  #dismissedAtMs = -Infinity;
  #lastCall: TaskState | undefined;
  #surface: Surface = SURFACES[0];
  #filter = "";
  readonly #places = new Map<Surface, Cursor>();
  #listed: { digest: PlanSummary; surface: Surface; filter: string; rows: Row[] } | null = null;

  constructor(private readonly facts: () => PanelFacts) {}

  get model(): Model {
    const facts = this.facts();
    const { page, prompt, message, pausing } = this;
    const rows = this.#rows;
    const place = this.#place;
    place.key ??= this.#surface.first?.(facts, rows) ?? null;
    const found = rows[place.index]?.key === place.key ? place.index : rows.findIndex(({ key }) => key === place.key);
    const kept = found < 0 ? place.index : found;
    place.index = selectable(rows, place.key === null ? 0 : kept, 1);
    const row = rows[place.index]?.caption ? undefined : rows[place.index];
    const task = page?.hidesSelection ? undefined : (page?.task ?? row?.task);
    const view = task && shownTask(facts, task);
    const { index, viewport } = place;
    return {
      ...facts,
      surface: this.#surface,
      filter: this.#filter,
      rows,
      index,
      row,
      viewport,
      task,
      view,
      page,
      prompt,
      message,
      pausing,
      dismissedAtMs: this.#dismissedAtMs,
    };
  }

  move(by: number, unit?: "screens"): void {
    const { rows, index, page } = this.model;
    const { viewport } = page ?? this.#place;
    const steps = unit ? by * Math.max(1, viewport.height - 1) : by;
    if (page?.cursor !== undefined) page.cursor = Math.max(0, page.cursor + steps);
    if (page?.cursor !== undefined && !unit) return;
    if (page) Object.assign(viewport, { top: Math.max(0, viewport.top + steps), atEnd: viewport.atEnd && by > 0 });
    else
      this.selectRow(
        by === -Infinity && !this.#surface.first
          ? null
          : (rows[selectable(rows, index + steps, Math.sign(by))]?.key ?? null),
      );
  }

  show(surface: Surface): void {
    const { task } = this.model;
    const chosen = this.#place.key !== null || this.page?.task;
    this.#surface = surface;
    this.page = null;
    // The task that the person chose comes along, where the other list has a row of its own for it.
    if (task && chosen && this.#rows.some((row) => row.key === task.task && row.task === task))
      this.selectRow(task.task);
  }

  selectRow(key: string | null): void {
    this.#place.key = key;
  }

  select(task: TaskState): void {
    this.page = null;
    if (!this.#rows.some((row) => row.task === task)) [this.#surface, this.#filter] = [SURFACES[0], ""];
    this.selectRow(this.#rows.find((row) => row.task === task)?.key ?? null);
  }

  nextCall(): TaskState {
    const { calls } = this.facts().digest;
    this.#lastCall = calls[(calls.indexOf(this.#lastCall as TaskState) + 1) % calls.length];
    return assertDefined(this.#lastCall);
  }

  open(page: Page): void {
    this.page = page.key !== "" && this.page?.key === page.key ? null : page;
  }

  back(): void {
    if (this.page) this.page = null;
    else if (this.#filter) this.#filter = "";
    else this.#dismissedAtMs = this.facts().run?.notices.at(-1)?.atMs ?? this.#dismissedAtMs;
  }

  choose(pageOf: (typed: string) => Page, onChoice: (typed: string, index: number) => void): void {
    const under = this.page;
    const onChange = (typed: string) => {
      this.page = this.prompt ? pageOf(typed) : under;
    };
    let index = 0;
    this.prompt = {
      ...{ type: "text", text: "Action:", verb: "do it", editor: new LineEditor(), chooses: true },
      onChange: (typed) => {
        index = this.page?.cursor ?? 0;
        onChange(typed);
      },
      onEnter: (typed) => onChoice(typed, index),
    };
    onChange("");
  }

  askForFilter(): void {
    const onChange = (text: string) => {
      this.#filter = text.trim();
    };
    this.page = null;
    this.prompt = {
      type: "text",
      text: "Filter:",
      verb: "keep",
      editor: new LineEditor(this.#filter),
      onChange,
      onEnter: onChange,
    };
  }

  tell(text: string): void {
    this.message = { text, bad: false };
  }

  confirm(text: string, onYes: () => void): void {
    this.prompt = { type: "confirm", text, onYes };
  }

  ask(text: string, verb: string, onEnter: (answer: string) => void, { optional = false } = {}): void {
    this.prompt = { type: "text", text, verb, editor: new LineEditor(), onEnter, optional };
  }

  /** Gives a key to the open question. Only `y` says yes, so a stray Enter confirms nothing. */
  answer(prompt: Prompt, { name, text }: Key): void {
    const cancels = name === "escape" || name === "ctrl-c";
    if (prompt.type === "confirm") {
      if (cancels || /^[ynq]$/i.test(name)) this.prompt = null;
      if (name.toLowerCase() === "y") prompt.onYes();
      return;
    }
    if (prompt.chooses && (name === "up" || name === "down")) {
      this.move(name === "up" ? -1 : 1);
      return;
    }
    // A paste has no name, and is no slip of the fingers.
    prompt.isHasty ||=
      name !== "" &&
      (text !== null || (name === "enter" && prompt.optional === true)) &&
      Date.now() < (prompt.hastyUntilMs ?? 0);
    if (text === null) prompt.editor.press(name);
    else prompt.editor.insert(text);
    const typed = prompt.editor.text;
    if (cancels || name === "enter") this.prompt = null;
    prompt.onChange?.(cancels ? "" : typed);
    if (name !== "enter" || !(typed.trim() || prompt.chooses || prompt.optional)) return;
    if (prompt.isHasty)
      this.confirm(`${prompt.text} "${shorten(typed, 200)}". Did you mean to ${prompt.verb} that?`, () =>
        prompt.onEnter(typed),
      );
    else prompt.onEnter(typed);
  }

  get #place(): Cursor {
    const place = this.#places.get(this.#surface) ?? { key: null, index: 0, viewport: newViewport() };
    this.#places.set(this.#surface, place);
    return place;
  }

  get #rows(): Row[] {
    const facts = this.facts();
    const { digest } = facts;
    const surface = this.#surface;
    const filter = this.#filter;
    const known = this.#listed;
    if (known?.digest === digest && known.surface === surface && known.filter === filter) return known.rows;
    const words = folded(filter).split(/\s+/);
    const matches = (row: Row) => {
      const text = folded(row.text());
      return words.every((word) => text.includes(word));
    };
    const rows = filter ? surface.rows(facts).filter(matches) : surface.rows(facts);
    this.#listed = { digest, surface, filter, rows };
    return rows;
  }
}

const folded = (text: string): string => text.normalize("NFC").toLowerCase();

/** The nearest row to `wanted` that is not a caption, looking first in the direction of travel. */
function selectable(rows: Row[], wanted: number, direction: number): number {
  const start = Math.max(0, Math.min(rows.length - 1, wanted));
  for (const step of [direction || 1, -(direction || 1)]) {
    for (let index = start; rows[index]; index += step) if (!rows[index]?.caption) return index;
  }
  return start;
}
