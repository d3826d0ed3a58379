// Workers with no git and no tmux, which speak the real protocol on a connection each. Their agents never finish.
import { register } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

register("../fuzz/typescript.js", import.meta.url);
const { NatsLine } = await import("../../src/fleet/nats-line.ts");
const { packParcel } = await import("../../src/fleet/parcel.ts");
const { after, askSubject, dialect, HELLO, HELLO_MS, ROLL_CALL } = await import("../../src/fleet/protocol.ts");
const { openGit } = await import("../../src/git/repository.ts");
const { takeSnapshot } = await import("../../src/git/snapshots.ts");

const { Outbox } = await import("../../src/fleet/worker/outbox.ts");

const USAGE = { type: "usage", cost_usd: 0.01, input_tokens: 20_000, output_tokens: 300 };
const OUTPUT = "\x1b[2K● Read src/controller/dispatch.ts, and edited a line or two of it\r\n".repeat(14);

/** Successive states of an uncommitted file, each packed as a worker would. Every agent goes through the same. */
export async function editsOf(box, count) {
  const copy = `${box.top}/copy`;
  box.run("git", "clone", "-q", "--bare", box.root, `${copy}.git`);
  box.run("git", "-C", `${copy}.git`, "worktree", "add", "-q", "--detach", copy);
  const head = box.run("git", "rev-parse", "HEAD").trim();
  const edits = [];
  for (let n = 0; n < count; n++) {
    box.write(`${copy}/work.txt`, `Edit ${n}\n`.repeat(100));
    const status = { head, merging: null, changes: [{ path: "work.txt", unstaged: true }] };
    const snapshot = await takeSnapshot(openGit(copy), copy, status, { isWork: () => true });
    const file = `${box.top}/edit-${n}.tar`;
    await packParcel(copy, file, { commit: snapshot.commit, has: [head] });
    edits.push({ snapshot, file });
  }
  return edits;
}

export class StandIn {
  /** By terminal. */
  agents = new Map();
  /** The milliseconds between an agent's reports of each kind. It may be changed at any time. */
  pace;
  #epochs = new Map();
  #outbox;
  #reported = 0;
  #obeyed = 0;
  #home;
  #timer;
  #beat;
  #phase = Math.random();
  #isClosed = false;

  constructor(url, name, { slots, pace, edits }) {
    const line = new NatsLine({ servers: url });
    Object.assign(this, { line, name, pace, edits });
    const greet = () =>
      line.tell(HELLO, {
        ...{ name, dialect: dialect(), instance: name, slots, versions: { claude: "2.1.200" } },
        ...{ tags: [], draining: false, load: null, isBusy: false },
        leases: this.#home ? { [this.#home]: [...this.#epochs.keys()] } : {},
        agents: this.#home ? { [this.#home]: this.agents.size } : {},
      });
    line.listen(ROLL_CALL, greet);
    line.listen(askSubject(name), () => undefined);
    line.receive({ worker: name }, (message) => this.#obey(message));
    this.#timer = setInterval(greet, HELLO_MS);
  }

  async close() {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.agents.clear();
    await this.line.close();
  }

  async #obey({ n, home, order, parcel }) {
    if (n <= this.#obeyed) return;
    [this.#obeyed, this.#home] = [n, home];
    const { type, lease, terminal, epoch } = order;
    if (parcel) await this.line.drop(this.name, parcel);
    if (type === "open") this.#epochs.set(lease, epoch);
    if (type === "open") await this.#report(lease, [{ type: "opened", epoch }]);
    if (type === "launch") void this.#work(order);
    if (type === "close" && this.agents.delete(terminal)) await this.#report(lease, [{ type: "closed", terminal }]);
    if (type === "recall" && this.#epochs.delete(lease)) await this.#report(lease, [{ type: "released" }]);
  }

  async #work({ lease, terminal, agent }) {
    this.agents.set(terminal, lease);
    const mailbox = agent.mailbox.split("/").at(-1);
    const sent = { printed: 0, signalled: 0, saved: 0 };
    const bytes = (type, text) => {
      const from = sent[type];
      sent[type] += Buffer.byteLength(text);
      return { type, from, bytes: Buffer.from(text).toString("base64") };
    };
    const signal = (body) => ({ ...bytes("signalled", `${JSON.stringify(body)}\n`), mailbox });
    // The agents are spread evenly over each period, but a worker reports all of its output on one beat.
    const phase = Math.random();
    let lastMs = performance.now();
    await this.#report(lease, [signal({ type: "ready" })]);
    while (this.agents.has(terminal)) {
      const { printMs, usageMs, saveMs, kb = 1 } = this.pace;
      this.#beat ??= sleep(printMs - ((performance.now() + this.#phase * printMs) % printMs) + 1).then(
        () => (this.#beat = null),
      );
      await this.#beat;
      const nowMs = performance.now();
      const isDue = (ms) => Math.floor(nowMs / ms + phase) > Math.floor(lastMs / ms + phase);
      const edit = isDue(saveMs) && this.edits[sent.saved++ % this.edits.length];
      const reports = [
        { ...bytes("printed", OUTPUT.repeat(kb)), terminal },
        edit && { type: "saved", epoch: this.#epochs.get(lease), snapshot: edit.snapshot, foreign: [] },
        isDue(usageMs) && signal(USAGE),
      ];
      lastMs = nowMs;
      await this.#report(lease, reports.filter(Boolean), edit.file);
    }
  }

  /** How many messages of reports the server has taken. */
  sent = 0;

  async #report(lease, reports, file) {
    const nextNumber = () => {
      this.sent++;
      this.#reported = after(this.#reported);
      return this.#reported;
    };
    this.#outbox ??= new Outbox({ name: this.name, instance: this.name, line: this.line, nextNumber }, this.#home);
    const send = () => this.#outbox.report(lease, reports, file).then(() => true);
    while (!this.#isClosed && !(await send().catch(() => sleep(500))));
  }
}
