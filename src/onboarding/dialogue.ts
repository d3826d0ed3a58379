import { DETECTED, type DetectedCommands } from "../config/layers/detected.ts";
import { SETTINGS_FILE } from "../config/places.ts";
import { redactorFor } from "../config/secrets.ts";
import { EXIT, messageOf } from "../core/errors.ts";
import { listed } from "../core/text.ts";
import type { Project } from "../project/project.ts";
import { hearingInterrupts } from "../system/interrupts.ts";
import type { Input } from "../terminal/input.ts";
import { say } from "../terminal/output.ts";
import { Screen } from "../terminal/screen.ts";
import { type Line, span } from "../terminal/spans.ts";
import { detectedFor, NOTHING_DETECTED, reloaded, suitsStack, suitsTicks } from "./detected.ts";
import { drawOutline, drawOutput, type Footer } from "./draw.ts";
import { awaitsTrial, canDecline, canSave, hasCommands, offered, offerIn, type Situation } from "./facts.ts";
import { outlineOf } from "./outline.ts";
import { offerPermissions, offersAuto, trySandbox } from "./permissions.ts";
import { includeFiles, saveDetected } from "./save.ts";
import { tryBase } from "./trial.ts";

const MAX_OUTPUT_LINES = 2000;
const FRAME_MS = 30;

type ScreenAnswer = "start" | "leave" | "interrupt";

/** Shows the screen until the person answers. Returns the detected settings that they accept, or null if they leave. */
export async function askPerson(given: Project, paths: string[], joins: boolean): Promise<DetectedCommands | null> {
  const ticks = (await suitsTicks(given.root, given.flags, paths)) && { ticksLand: true as const };
  const found = joins ? NOTHING_DETECTED : { ...detectedFor(given), ...ticks };
  const detected = !joins && suitsStack(given, found) ? { ...found, stack: true as const } : found;
  const project = await reloaded(given, joins ? {} : { [DETECTED]: detected });
  const redact = redactorFor(project.root, project.settings);
  const outline = await outlineOf(project, paths);
  const offer = joins ? null : await offerPermissions(project, outline.agents);
  const situation = { outline, joins, detected, offer, declined: false, trial: null, redact };
  const answer = await new Dialogue(situation).run();
  if (answer === "start") return situation.declined ? NOTHING_DETECTED : offered(situation);
  if (answer === "interrupt") process.exitCode = EXIT.interrupted;
  say("Nothing was started.");
  return null;
}

class Dialogue {
  readonly #screen = new Screen({ input: (input) => this.#hear(input), resize: () => this.#draw() });
  /** Keys are obeyed in turn, so an Enter hard on the heels of another key agrees to what that one did. */
  #work: Promise<void> = Promise.resolve();
  #answer: ScreenAnswer | null = null;
  #onAnswer = () => {};
  #trying: { title: string; stop: AbortController } | null = null;
  /** A key that was pressed before a trial is no answer to what the trial has shown. */
  #trials = 0;
  /** The person has saved while the sandbox was untried, so the trial's verdict is saved too. */
  #savesVerdict = false;
  #page: "outline" | "output" = "outline";
  readonly #scrolled = { outline: 0, output: 0 };
  #room = 1;
  #output: string[] = [];
  #message: Line = [];
  #frame: NodeJS.Timeout | undefined;

  constructor(private readonly situation: Situation) {}

  run(): Promise<ScreenAnswer | null> {
    const interrupt = () => this.#end("interrupt");
    return hearingInterrupts(interrupt, async () => {
      // A terminal that has hung up refuses to be put back as it was.
      process.stdin.on("error", interrupt);
      this.#screen.open();
      try {
        this.#draw();
        await new Promise<void>((resolve) => (this.#onAnswer = resolve));
        await this.#work;
        return this.#answer;
      } finally {
        clearTimeout(this.#frame);
        this.#screen.close();
      }
    });
  }

  #end(answer: ScreenAnswer): void {
    this.#answer ??= answer;
    this.#trying?.stop.abort();
    this.#onAnswer();
  }

  #hear(input: Input): void {
    let key = input.type === "key" ? input.name : null;
    if (input.type === "wheel") key = input.by < 0 ? "up" : "down";
    if (key === "ctrl-c" || key === "ctrl-d") this.#end(key === "ctrl-c" ? "interrupt" : "leave");
    else if (this.#trying && (key === "escape" || key === "q")) this.#trying.stop.abort();
    else if (key && !this.#trying) {
      const trials = this.#trials;
      this.#work = this.#work.then(() => (trials === this.#trials ? this.#obey(key) : undefined));
    }
  }

  async #obey(key: string): Promise<void> {
    if (this.#answer) return;
    const { situation } = this;
    const all = Number.MAX_SAFE_INTEGER;
    const moves = { up: -1, k: -1, down: 1, j: 1, pageup: -this.#room, pagedown: this.#room, g: -all, G: all };
    const by = new Map(Object.entries(moves)).get(key);
    this.#message = [];
    try {
      if (by) this.#scrolled[this.#page] += by;
      else if (this.#page === "output") this.#page = ["escape", "q", "o", "enter"].includes(key) ? "outline" : "output";
      else if (key === "enter") await this.#start();
      else if (key === "q" || key === "escape") this.#end("leave");
      else if (key === "t" && hasCommands(situation)) await this.#try();
      else if (key === "a" && this.#canSwitch) this.#switchSandbox();
      else if (key === "o" && this.#output.length > 0) this.#page = "output";
      else if (key === "s" && canSave(situation)) await this.#save();
      else if (key === "e" && situation.outline.dotenvs.length > 0) await this.#include();
      else if (key === "d" && canDecline(situation)) await this.#decline(!situation.declined);
      this.#draw();
    } catch (error) {
      this.#message = [span(`✗ ${situation.redact(messageOf(error))}`, "bad")];
      this.#draw();
    }
  }

  /** After a trial it starts only on the terms that the person has seen, and with a set-up that works. */
  async #start(): Promise<void> {
    const { situation } = this;
    if (awaitsTrial(situation)) {
      const { offer } = situation;
      await this.#try();
      if (offer?.sandbox.type !== "fit" || situation.trial?.setup.some(({ passed }) => !passed)) return;
    }
    if (this.#savesVerdict && canSave(situation)) await this.#save();
    this.#end("start");
  }

  get #canSwitch(): boolean {
    const offer = offerIn(this.situation);
    return offer !== null && offer.sandbox.type !== "unavailable";
  }

  #switchSandbox(): void {
    const { offer } = this.situation;
    if (offer) offer.sandbox = { type: offersAuto(offer) ? "unwanted" : "untried" };
    this.situation.trial = null;
  }

  async #try(): Promise<void> {
    const { situation } = this;
    const offer = this.#canSwitch && situation.offer?.sandbox.type !== "unwanted" ? situation.offer : null;
    const trying = { title: offer ? "Trying the base in the sandbox" : "Trying the base", stop: new AbortController() };
    const stop = trying.stop.signal;
    this.#trying = trying;
    this.#trials++;
    this.#page = "output";
    this.#output = [];
    situation.trial = null;
    const print = (line: string) => {
      if (this.#output.push(line) > 2 * MAX_OUTPUT_LINES) this.#output = this.#output.slice(-MAX_OUTPUT_LINES);
      this.#scrolled.output = Number.MAX_SAFE_INTEGER;
      this.#frame ??= setTimeout(() => this.#draw(), FRAME_MS);
    };
    const onLeaving = () => {
      trying.title = "Trying the base without the sandbox";
      for (const line of ["", "Something failed in the sandbox, so all is tried without it.", ""]) print(line);
    };
    this.#draw();
    try {
      if (offer) {
        const tried = await trySandbox(situation.outline, { print, stop }, () => {
          onLeaving();
          return true;
        });
        if (tried) [offer.sandbox, situation.trial] = [tried.sandbox, tried.trial];
      } else {
        const trial = await tryBase(situation.outline, { print, stop });
        if (!stop.aborted) situation.trial = trial;
      }
    } finally {
      this.#page = "outline";
      this.#trying = null;
    }
    if (stop.aborted) this.#message = [span("The trial was stopped.")];
    else if (offer && this.#savesVerdict) await this.#save();
  }

  /** For when the set-up or the checks, or what they find, have changed. */
  #forgetTrial(): void {
    const { offer } = this.situation;
    if (offer?.sandbox.type === "fit" || offer?.sandbox.type === "unfit") offer.sandbox = { type: "untried" };
    this.situation.trial = null;
  }

  async #decline(declined: boolean): Promise<void> {
    await this.#reload(declined ? NOTHING_DETECTED : this.situation.detected);
    Object.assign(this.situation, { declined, trial: null });
    this.#output = [];
  }

  async #include(): Promise<void> {
    const { outline, declined, detected } = this.situation;
    includeFiles(outline.project.root, outline.dotenvs);
    await this.#reload(declined ? NOTHING_DETECTED : detected);
    this.#forgetTrial();
    this.#message = [span(`✓ .worktreeinclude now lists ${listed(outline.dotenvs, 3)}.`, "good")];
  }

  async #save(): Promise<void> {
    const { situation } = this;
    const isUntried = awaitsTrial(situation);
    try {
      saveDetected(situation.outline.project.root, isUntried ? situation.detected : offered(situation));
    } catch (error) {
      throw new Error(`${SETTINGS_FILE} was not saved: ${messageOf(error)}`);
    }
    const commands = ({ outline: { project } }: Situation) =>
      JSON.stringify([project.settings.setup, project.policy()]);
    const before = commands(situation);
    await this.#reload(NOTHING_DETECTED);
    situation.detected = NOTHING_DETECTED;
    if (situation.offer && !offersAuto(situation.offer)) situation.savedSandbox = situation.offer.sandbox;
    if (!isUntried) situation.offer = null;
    this.#savesVerdict = isUntried;
    if (commands(situation) !== before) this.#forgetTrial();
    const later = isUntried ? " The permissions will be, once the sandbox is tried." : "";
    this.#message = [span(`✓ Saved in ${SETTINGS_FILE}.${later}`, "good")];
  }

  async #reload(detected: DetectedCommands): Promise<void> {
    const { project, paths } = this.situation.outline;
    this.situation.outline = await outlineOf(await reloaded(project, { [DETECTED]: detected }), paths);
  }

  #draw(): void {
    clearTimeout(this.#frame);
    this.#frame = undefined;
    const { situation } = this;
    const page = this.#page;
    const { size } = this.#screen;
    const footer = { hints: this.#hints(), message: this.#message };
    const printed = { output: this.#output, running: this.#trying?.title ?? null };
    const frame =
      page === "outline"
        ? drawOutline(situation, this.#scrolled.outline, footer, size)
        : drawOutput(
            situation,
            printed,
            printed.running ? Number.MAX_SAFE_INTEGER : this.#scrolled.output,
            footer,
            size,
          );
    if (!printed.running) [this.#scrolled[page], this.#room] = [frame.top, frame.room];
    this.#screen.show(frame.lines);
  }

  #hints(): Footer["hints"] {
    const { situation } = this;
    const hint = (key: string, does: string, shown = true): Footer["hints"] => (shown ? [[key, does]] : []);
    if (this.#trying) return hint("Esc", "stop and go back");
    if (this.#page === "output") return [...hint("↑ ↓", "scroll"), ...hint("Esc", "back")];
    const tried = this.#output.length > 0;
    const trying = tried ? "try again" : "try on the base";
    // With one more key, the longer words would not fit in 80 columns.
    const isShort = this.#canSwitch;
    return [
      ...hint("Enter", "start"),
      ...hint("a", offersAuto(situation.offer) ? "no sandbox" : "sandbox", this.#canSwitch),
      ...hint("t", isShort ? "try" : trying, hasCommands(situation)),
      ...hint("o", "output", tried),
      ...hint("e", "bring .env", situation.outline.dotenvs.length > 0),
      ...hint("s", isShort ? "save" : "save detected", canSave(situation)),
      ...hint("d", situation.declined ? "use detected" : "decline", canDecline(situation)),
      ...hint("q", "quit"),
    ];
  }
}
