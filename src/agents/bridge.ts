import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { DotenvFiles } from "../config/dotenv-files.ts";
import { SecretStore } from "../config/secret-store.ts";
import { assertDefined, messageOf } from "../core/errors.ts";
import { redacted, secretValues } from "../core/secrets.ts";
import { plain } from "../core/text.ts";
import type { Adapter, Assignment, Bridge } from "../ports/adapter.ts";
import { AMOUNTS, type Signal, type Spend } from "../ports/signal.ts";
import { disk } from "../system/disk.ts";
import { exitCodeOf, type Subprocess, start } from "../system/exec.ts";
import { jsonIn } from "../system/json.ts";
import { starOut } from "../system/star-out.ts";
import { watchPaths } from "../system/watch.ts";
import { readAnswer } from "./answers.ts";
import { Brake } from "./brake.ts";
import { mailboxIn, messageFiles, waitingMessages } from "./mailbox.ts";
import { asArgument } from "./prompt-argument.ts";

/** File events wake a follower. This catches what they drop. */
const SWEEP_MS = 1000;
const ANSWER_MS = 200;

/** The process in a built-in agent's pane: runs the adapter, and returns the agent's exit code. */
export async function runBridge(adapter: Adapter, assignment: Assignment, folder: string): Promise<number> {
  const mailbox = mailboxIn(folder);
  const own = join(folder, "agent");
  fs.mkdirSync(own, { recursive: true, mode: 0o700 });
  const dotenvFiles = new DotenvFiles(process.cwd(), () => []);
  const secrets = new SecretStore(secretValues(process.env), () => dotenvFiles.list());
  const { redact } = secrets;
  const show = (text: string) => void process.stdout.write(`${redact(plain(text))}\n`);
  const brake = new Brake(mailbox, show);
  const readers: (() => void)[] = [];
  const readAll = () => {
    for (const read of readers) read();
  };
  setInterval(readAll, SWEEP_MS).unref();
  // These reach the agent too. This process stays until the agent has gone, to report the last of its spending.
  for (const name of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"]) process.on(name, () => {});

  const quotas = new Map<string | undefined, string>();
  const signal = (line: Signal) => {
    if (brake.mutes(line)) return;
    const text = JSON.stringify(redacted(line, redact));
    // An agent repeats its last reading whenever it redraws, and every line here counts as a sign of life.
    if (line.type === "quota" && quotas.get(line.window) === text) return;
    if (line.type === "quota") quotas.set(line.window, text);
    fs.appendFileSync(mailbox.signals, `${text}\n`);
    brake.hear(line);
  };
  const ended = (child: Subprocess) => exitCodeOf(child).finally(readAll);

  const bridge: Bridge = {
    ...assignment,
    prompt: disk.read(mailbox.prompt) ?? "",
    followUp: disk.read(mailbox.followUp) ?? "",
    folder: own,
    underBudget: brake.underBudget,
    signal,
    show,

    asArgument(text) {
      const file = join(own, "prompt.md");
      const argument = asArgument(text, file);
      if (argument !== text) disk.write(file, text);
      return argument;
    },

    meter(name, total) {
      const file = join(own, "meters.json");
      const marks = new Map<string, Spend>(JSON.parse(disk.read(file) ?? "[]"));
      const mark = marks.get(name) ?? {};
      const growth = AMOUNTS.flatMap((key) => {
        const now = total[key];
        return now === undefined ? [] : [[key, Math.max(0, now - (mark[key] ?? 0))] as const];
      });
      if (growth.some(([, by]) => by > 0))
        signal({ type: "usage", model: total.model, calls: 0, ...Object.fromEntries(growth) });
      disk.write(file, JSON.stringify([...marks.set(name, { ...mark, ...total })]));
    },

    runOnTerminal(args, env, stop) {
      return ended(start(assignment.program, args, { stdio: "inherit", env, cancelSignal: stop }));
    },

    async runPiped(args, { input, env, onLine }) {
      const child = start(assignment.program, args, { env });
      let stderr = "";
      const stdin = assertDefined(child.stdin).on("error", () => {});
      if (typeof input === "string") stdin.end(input);
      else
        input({
          write: (text) => stdin.writable && stdin.write(text),
          end: () => stdin.end(),
          stop: () => child.kill(),
        });
      createInterface({ input: assertDefined(child.stdout) }).on("line", (line) => passOn(line, onLine, show));
      createInterface({ input: assertDefined(child.stderr) }).on("line", (line) => {
        stderr = `${stderr}${line}\n`.slice(-4000);
        show(line);
      });
      const code = await ended(child);
      return { code, stderr };
    },

    follow(path, onLine, offset = 0) {
      let watched = false;
      const read = () => {
        if (!watched && fs.existsSync(path)) {
          watched = true;
          watch(path, read);
        }
        const from = offset;
        for (let lines = disk.readLines(path, offset); lines.length > 0; lines = disk.readLines(path, offset)) {
          for (const { text, end } of lines) {
            // A listener may read again from inside this loop.
            if (end <= offset) continue;
            offset = end;
            passOn(text, onLine, () => {});
          }
        }
        // A hook's input holds what was said, and stays in whilly's folder.
        if (offset > from && path.startsWith(own)) starOut(path, secrets.forBytes(), from).catch(() => {});
      };
      readers.push(read);
      setImmediate(read);
      return read;
    },

    onMessage(deliver) {
      const inTurn = pLimit(1);
      const read = () => {
        for (const id of waitingMessages(mailbox)) {
          const { posted, taken } = messageFiles(mailbox, id);
          // Taken before it is delivered: a message may be lost to a crash and reported so, but never comes twice.
          disk.move(posted, taken);
          const text = disk.read(taken) ?? "";
          disk.write(taken, redact(text));
          inTurn(deliver, text).catch((error: unknown) => {
            signal({ type: "waiting", text: `A message could not be delivered: ${messageOf(error)}` });
          });
        }
      };
      watch(folder, read);
      readers.push(read);
      read();
    },

    onAnswer(request, act) {
      const signalled = redacted(request, redact);
      const timer = setInterval(() => {
        const answer = readAnswer(mailbox, signalled);
        if (!answer) return;
        clearInterval(timer);
        act(answer);
      }, ANSWER_MS).unref();
      return () => clearInterval(timer);
    },
  };
  return adapter.drive(bridge).finally(() => brake.settle());
}

const watch = (path: string, onChange: () => void) => watchPaths([path], onChange, { persistent: false });

function passOn(line: string, onJson: (json: unknown) => void, onText: (text: string) => void): void {
  const json = jsonIn(line);
  if (json !== undefined) onJson(json);
  else if (line.trim()) onText(line);
}
