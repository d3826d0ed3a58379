import { resolve } from "node:path";
import type { Client } from "../app/client.ts";
import { offersIn, type RunnableBacklog } from "../app/offers.ts";
import { asTyped } from "../config/places.ts";
import { howToMerge } from "../core/pull.ts";
import { choosePlan } from "../core/select.ts";
import type { State } from "../core/state.ts";
import { oneLine } from "../core/text.ts";
import { findRoot } from "../git/discover.ts";
import { isRunning, readState } from "../journal/reader.ts";
import { indented, onTerminal, say } from "../terminal/output.ts";
import { askUntil } from "../terminal/prompt.ts";
import { table } from "../terminal/table.ts";
import { runBacklogs } from "./commands/run.ts";
import { attachTo, openPanel } from "./session.ts";

/** `whilly` alone. It starts nothing without an answer. */
export async function welcome(client: Client, showHelp: () => void): Promise<void> {
  const root = findRoot(process.cwd());
  if (!root) return showHelp();
  const state = readState(root);
  if (isRunning(root, state)) return join(client, state);

  const offers = await offersIn(root, state);
  if (offers.length === 0)
    return say(
      "There is no backlog here yet. Set one up with whilly init, or see whilly --help.\nTo start from an idea: whilly prd",
    );
  const open = offers.filter((offer) => offer.open > 0);
  const asks = onTerminal() && open.length > 0;
  const row = ({ path, remark }: RunnableBacklog, index: number) => [...(asks ? [`${index + 1}`] : []), path, remark];
  say(`Backlogs:\n${indented(table(offers.map(row)))}`);
  if (open.length === 0) return say(withNothingOpen(state));
  const obvious = open.find(({ path }) => path === choosePlan(state, undefined)?.path) ?? open[0];
  if (!asks) return say(commandsFor(root, open));

  const chosen = await choose(offers, obvious);
  if (chosen.length === 0) return;
  const reply = await runBacklogs(
    client,
    chosen.map(({ path }) => resolve(root, path)),
    { flags: {} },
  );
  if (reply) say(reply.text);
}

/** Asks which of the numbered offers to run, until the answer makes sense. None if the person leaves. */
async function choose(offers: RunnableBacklog[], obvious: RunnableBacklog | undefined): Promise<RunnableBacklog[]> {
  const open = offers.filter((offer) => offer.open > 0);
  const ways = [
    obvious && `Enter for ${oneLine(obvious.path)}`,
    offers.length > 1 && `1-${offers.length}`,
    open.length > 1 && "a for all with open tasks",
    "q to leave",
  ];
  const answer = await askUntil(`Run which? (${ways.filter(Boolean).join(", ")}) `, (line) => {
    const word = line.toLowerCase();
    if (["q", "quit", "n", "no"].includes(word)) return [];
    if (word === "a" || word === "all") return open;
    const chosen = word === "" ? obvious : offers.find((_, index) => word === `${index + 1}`);
    if (chosen?.readable) return [chosen];
    say(chosen ? `${chosen.path} cannot run until it is mended.` : "Type one of the numbers above, or q.");
    return undefined;
  });
  return answer ?? [];
}

async function join(client: Client, state: State): Promise<void> {
  const inTmux = Boolean(state.run?.session);
  if (onTerminal()) return inTmux ? attachTo(client, {}) : openPanel(client, {});
  const path = choosePlan(state, undefined)?.path;
  say(`A run of ${path} is going. See whilly status, or on a terminal: whilly ${inTmux ? "attach" : "panel"}`);
}

function commandsFor(root: string, open: RunnableBacklog[]): string {
  const paths = open.map(({ path }) => asTyped(root, path));
  return `To run ${paths.length > 1 ? "those with open tasks, in turn" : "it"}: whilly run ${paths.join(" ")}`;
}

function withNothingOpen(state: State): string {
  const unmerged = [...state.plans.values()].filter(({ ahead }) => ahead);
  return [
    'No task is open. Add one with whilly add "What you want done", or see whilly --help.',
    ...unmerged.map((plan) => `To bring in the work of ${plan.path}: ${howToMerge(plan)}`),
  ].join("\n");
}
