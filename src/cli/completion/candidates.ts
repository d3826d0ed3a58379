import { relative, resolve } from "node:path";
import type { Option } from "commander";
import { SHIPPED } from "../../agents/adapters.ts";
import { openBacklog } from "../../backlog/open.ts";
import { flagOf, KEYS, SETTINGS } from "../../config/keys/index.ts";
import { settingsForViewers } from "../../config/settings.ts";
import { orIfBadInput } from "../../core/errors.ts";
import { refusalOf } from "../../core/planning.ts";
import { inReview, liveCommits, openRequests, statusOf, tasksOf } from "../../core/queries.ts";
import { choosePlan } from "../../core/select.ts";
import type { TaskState } from "../../core/state.ts";
import { isClosed } from "../../core/task.ts";
import { oneLine, shorten } from "../../core/text.ts";
import { rootOrHere } from "../../git/discover.ts";
import { readState } from "../../journal/reader.ts";
import { recipeNames } from "../../pipeline/files.ts";
import { findBacklog, knownBacklogs } from "../../project/arguments.ts";
import { disk } from "../../system/disk.ts";
import { packaged } from "../../system/package.ts";
import type { CliCommand } from "../entry.ts";
import { nameOf } from "../entry.ts";
import { ENTRIES } from "../program.ts";
import { SHELLS } from "./scripts.ts";

const MAX_CANDIDATES = 500;

/** An `unlikely` one is offered only when no other fits what is typed. */
type Completion = [value: string, about?: string, unlikely?: boolean];

const SUITS: Record<NonNullable<CliCommand["forTasks"]>, (task: TaskState) => unknown> = {
  underWay: ({ execution }) => execution,
  open: (task) => !isClosed(statusOf(task)),
  atRest: (task) => !["pending", "in_progress"].includes(statusOf(task)),
  toReview: inReview,
  landed: (task) => liveCommits(task).length > 0,
  handoffs: ({ execution }) => execution?.byPerson,
  refused: refusalOf,
  asking: (task) => openRequests(task).length > 0,
};

/** Prints what the last of these words could become. It reads the same tables as the commands do. */
export function complete(words: string[]): void {
  // bash hands over the word as it is typed, and `--plan=x` as three.
  const typed = (words.at(-1) ?? "").replace(/^["']|^=$/, "").replace(/\\(.)/g, "$1");
  const before = words.slice(0, -1).filter((word) => word !== "=");
  const fitting = orIfBadInput(() => candidatesFor(before, typed), []).filter(
    ([value]) => value.startsWith(typed) && !/\p{Cc}/u.test(value),
  );
  const likely = fitting.filter(([, , unlikely]) => !unlikely);
  const lines = (likely.length > 0 ? likely : fitting)
    .slice(0, MAX_CANDIDATES)
    .map(([value, about]) => `${value}${about ? `\t${shorten(oneLine(about), 70)}` : ""}\n`);
  process.stdout.write(lines.join(""));
}

function candidatesFor(before: string[], typed: string): Completion[] {
  let choices = ENTRIES;
  let entry: CliCommand | undefined;
  let awaited: Option | undefined;
  const given: string[] = [];
  const usual = () => choices.find(({ isDefault }) => isDefault);
  const options = () => (entry?.commands ? usual() : (entry ?? usual()))?.options ?? [];
  for (const word of before) {
    const named = given.length === 0 && choices.find((it) => nameOf(it) === word);
    if (awaited) awaited = undefined;
    else if (word.startsWith("-")) awaited = options().find(({ long, required }) => long === word && required);
    else if (named) [entry, choices] = [named, named.commands ?? []];
    else given.push(word);
  }

  const plan = before.includes("--plan") ? before[before.indexOf("--plan") + 1] : undefined;
  if (awaited) return valuesOf(awaited, plan);
  if (typed.startsWith("-"))
    return [
      ...options().flatMap(({ long, hidden, description }): Completion[] =>
        long && !hidden ? [[long, description]] : [],
      ),
      ["--help"],
    ];
  const commands = given.length > 0 ? [] : choices.filter(({ examples }) => examples.length > 0);
  const names = (entry ?? usual())?.usage.match(/[<[].*?[>\]]/g) ?? [];
  const name = names[given.length] ?? names.findLast((it) => it.includes("...")) ?? "";
  return [
    ...commands.map((it): Completion => [nameOf(it), it.summary]),
    ...named(name.replace(/\W/g, ""), entry, plan),
  ];
}

const each = (values: readonly string[]): Completion[] => values.map((value) => [value]);

const packagedNames = (folder: string): Completion[] =>
  each(disk.list(packaged(folder)).flatMap((file) => /^(.+)\.\w+$/.exec(file)?.[1] ?? []));

function valuesOf({ long, flags, argChoices }: Option, plan: string | undefined): Completion[] {
  const key = KEYS.find((it) => flagOf(it) === long);
  const choices = argChoices ?? (key && SETTINGS[key].kind);
  if (Array.isArray(choices)) return each(choices);
  return named(/<ids?>/.test(flags) ? "id" : (long ?? "").slice(2), undefined, plan);
}

/** The values of an argument or an option that goes by this name. With none, the shell offers files. */
function named(name: string, entry: CliCommand | undefined, planName: string | undefined): Completion[] {
  const root = rootOrHere(process.cwd());
  switch (entry && nameOf(entry) === "layout" ? "layout" : name) {
    case "id":
      return taskIds(root, planName, entry?.forTasks && SUITS[entry.forTasks]);
    case "plan":
      return [...readState(root).plans.values()].map(({ plan, path }) => [plan, path]);
    case "request": {
      const plan = choosePlan(readState(root), planName);
      const needs = (plan ? tasksOf(plan) : []).flatMap((task) =>
        openRequests(task).map(([, need]) => ({ task, need })),
      );
      return needs.map(({ task, need }) => [need.request ?? "", `${task.task}: ${need.params?.wanted}`]);
    }
    case "backlog":
    case "backlogs":
      return each(knownBacklogs(root, readState(root)).map((path) => relative(".", resolve(root, path))));
    case "agent":
      return each([...SHIPPED.keys(), "human", ...Object.keys(settingsForViewers(root, {}).agents)]);
    case "pipeline":
      return each(recipeNames().map((recipe) => `recipe:${recipe}`));
    case "layout":
      return packagedNames("layouts");
    case "profile":
      return packagedNames("profiles");
    case "shell":
      return each(SHELLS);
    default:
      return [];
  }
}

function taskIds(
  root: string,
  planName: string | undefined,
  suits: (task: TaskState) => unknown = () => true,
): Completion[] {
  const state = readState(root);
  const plan = choosePlan(state, planName);
  if (plan) return tasksOf(plan).map((task) => [task.task, `${statusOf(task)}: ${task.spec.title}`, !suits(task)]);
  const { tasks } = openBacklog(root, findBacklog(root, undefined, state)).read();
  return tasks.map(({ spec }) => [spec.id, spec.title]);
}
