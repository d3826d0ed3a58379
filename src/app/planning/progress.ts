import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ownFiles } from "../../config/places.ts";
import type { Inquiry } from "../../controller/planning/inquiries.ts";
import type { Event } from "../../core/events.ts";
import { taskOf } from "../../core/queries.ts";
import type { State, TaskState } from "../../core/state.ts";
import { dollars, duration, oneLine, shorten } from "../../core/text.ts";
import { Journal } from "../../journal/journal.ts";
import { readState } from "../../journal/reader.ts";
import type { Client } from "../client.ts";

const POLL_MS = 100;
/** Without a terminal, a line says this often that it is still going. */
const REMINDER_MS = 30_000;

/** Follows the journal for the client. A terminal gets one line that keeps time. */
export class Progress {
  readonly #file: string;
  #seq: number;
  #task: TaskState | undefined;
  #doing = "";
  #saidAtMs = performance.now();
  readonly #beganAtMs = performance.now();
  #ended = false;
  readonly #following: Promise<void>;

  constructor(
    private readonly client: Client,
    root: string,
    private readonly inquiry: Inquiry,
    private readonly onPane?: (terminal: string) => void,
  ) {
    this.#file = ownFiles(root).journal;
    this.#seq = readState(root).seq;
    this.#following = this.#follow();
  }

  async end(): Promise<void> {
    this.#ended = true;
    await this.#following;
    this.#redraw("");
  }

  async #follow(): Promise<void> {
    let isThere = existsSync(this.#file);
    let journal = Journal.read(this.#file);
    for (let last = false; !last; ) {
      await sleep(POLL_MS);
      last = this.#ended;
      if (!isThere) {
        isThere = existsSync(this.#file);
        journal.close();
        journal = Journal.read(this.#file);
      }
      journal.catchUp();
      for (const event of journal.eventsAfter(this.#seq))
        if (event.seq <= journal.state.seq) this.#hear(event, journal.state);
      this.#seq = journal.state.seq;
      this.#keepTime();
    }
    journal.close();
  }

  #hear(event: Event, state: State): void {
    const task = taskOf(state, event);
    if (task?.spec.inquiry !== this.inquiry.about || !task.task.startsWith(`${this.inquiry.name}-`)) return;
    this.#task = task;
    if (event.type === "terminal_opened") this.onPane?.(event.terminal);
    if (event.type === "question_asked") this.#doing = `${event.agent} is ${event.doing}`;
    if (this.onPane) return;
    if (event.type === "question_asked" && !this.client.tick) this.#say(`${this.#doing}…`);
    if (event.type === "answer_refused") this.#say(`Its answer is sent back: ${shorten(oneLine(event.fault), 300)}`);
    if (event.type === "notice") this.#say(event.text);
    if (event.type === "need_raised" && event.need.kind === "handoff")
      this.#say(`It is a handoff. See it with: whilly handoff show ${task.task}`);
  }

  #keepTime(): void {
    if (!this.#task?.execution || this.onPane) return;
    const { costUsd } = this.#task.execution;
    const facts = [
      `${this.#doing || "Asking"}…`,
      duration(performance.now() - this.#beganAtMs),
      costUsd > 0 && dollars(costUsd),
    ];
    const line = facts.filter(Boolean).join("  ");
    if (this.client.tick) this.#redraw(line);
    else if (performance.now() - this.#saidAtMs > REMINDER_MS) this.#say(line);
  }

  #say(text: string): void {
    this.#redraw("");
    this.#saidAtMs = performance.now();
    this.client.tell(text);
  }

  #redraw(line: string): void {
    if (!this.onPane) this.client.tick?.(line);
  }
}
