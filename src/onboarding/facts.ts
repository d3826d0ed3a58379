import { SETTINGS } from "../config/keys/index.ts";
import { type DETECTABLE, type DetectedCommands, isAnyDetected } from "../config/layers/detected.ts";
import { isSandboxed, isUnguarded, permissionsOf, slotsUnder, stacks } from "../config/settings.ts";
import { count, dollars, duration, listed, oneLine, PERMISSIONS_OFF, shorten } from "../core/text.ts";
import type { Permissions } from "../ports/adapter.ts";
import { NO_CHECKS } from "../project/preflight.ts";
import { describeProgram } from "../project/untrusted.ts";
import { atMost, DOT, joined, type Line, paragraph, type Style, span, spread } from "../terminal/spans.ts";
import type { Ran } from "../workspaces/scratch/commands.ts";
import { isBuiltIn, type RunOutline } from "./outline.ts";
import { offersAuto, type PermissionOffer, type SandboxState, settingsOf } from "./permissions.ts";
import { sandboxSentences } from "./sandbox-facts.ts";
import type { BaseTrial } from "./trial.ts";

export interface Situation {
  outline: RunOutline;
  /** It would join a run that is going. */
  joins: boolean;
  /** The outline's settings have these, unless they are declined. They have nothing of `offer`. */
  detected: DetectedCommands;
  offer: PermissionOffer | null;
  /** Why the sandbox is off, once that is saved and no longer on offer. */
  savedSandbox?: SandboxState;
  declined: boolean;
  trial: BaseTrial | null;
  redact(text: string): string;
}

export interface Fact {
  label: string;
  lines: Line[];
}

/** Without colour, a warning is still bold and marked. */
const alarm = (text: string): Line => [span(`! ${text}`, "urgent")];

const MAY: Record<Permissions, Line> = {
  read: [span("may only read and run checks")],
  edits: [span("may edit and run checks; must ask for more")],
  all: alarm("Permissions are off: it runs any command as you."),
};

const MAY_IN_SANDBOX: Record<Permissions, Line> = {
  ...MAY,
  all: [span("runs any command unasked, inside the sandbox")],
};

/** All that is said besides the tasks, in lines of this many columns. */
export function factsOf(situation: Situation, columns: number): Fact[] {
  const { outline, redact } = situation;
  const { settings, warnings, pipelineFile, policy } = outline.project;
  const prose = (text: string, style?: Style) => atMost(paragraph(redact(text), columns, style), 2, columns);
  const { unseen } = outline;
  const notes = warnings.filter((text) => text !== NO_CHECKS && !text.includes(PERMISSIONS_OFF));
  const { review, protected: guarded, pr } = policy();
  const asked = outline.tasks.filter(({ spec }) => spec.review).length;
  const reviews = [
    review && `you approve each task before ${review === "land" ? "it lands" : "the merge"}`,
    !review && asked > 0 && `you approve ${count(asked, "task")}`,
    guarded.length > 0 && `protected: ${listed(guarded, 3)}`,
  ].filter(Boolean);
  const facts: Record<string, Line[]> = {
    Agent: [...unguardedSteps(outline), ...agentLines(situation)],
    Trust: trustLines(situation),
    Sandbox: sandboxSentences(outline.project, offerIn(situation)?.sandbox ?? situation.savedSandbox).flatMap(
      ([text, style]) => paragraph(redact(text), columns, style),
    ),
    ...commandLines(situation, columns),
    Base: baseLines(situation).flatMap(([text, style]) => prose(text, style)),
    Fleet: outline.project.hasFleet
      ? prose(
          `agents work on the workers of ${settings.fleet_url}, ${settings.fleet_local ? "and" : "and not"} on this machine`,
        )
      : [],
    Limits: limitLines(outline),
    Profile: settings.profile === SETTINGS.profile.default ? [] : [[span(settings.profile)]],
    Pipeline: pipelineFile === "recipe:default" ? [] : [[span(pipelineFile)]],
    Delivery: pr
      ? [[span(`pushes to ${settings.pr_remote}: a pull request for ${pr.per === "task" ? "each task" : "the plan"}`)]]
      : [],
    Review: reviews.length > 0 ? [[span(reviews.join(" · "))]] : [],
    Unseen:
      unseen.length > 0
        ? [alarm(`Agents will not see ${count(unseen.length, "uncommitted file")}:`), [span(redact(listed(unseen, 4)))]]
        : [],
    Ignored:
      outline.dotenvs.length > 0
        ? prose(`Tasks will not have ${listed(outline.dotenvs, 3)}. e gives them a copy, which never lands.`)
        : [],
    Statuses: policy().ticksLand ? [[span("each tick lands in its task's commit, so your checkout stays clean")]] : [],
    Stacking:
      stacks(settings) && outline.tasks.some(({ spec }) => spec.dependencies.length > 0)
        ? [[span("a task starts on its prerequisite's work while that is being checked")]]
        : [],
    Notes: notes.flatMap((text) => prose(text)),
  };
  return Object.entries(facts).flatMap(([label, lines]) => (lines.length > 0 ? { label, lines } : []));
}

function trustLines({ outline: { project }, redact }: Situation): Line[] {
  const { leftOut } = project;
  if (leftOut.length === 0) return [];
  return [
    alarm("Enter lets this repository run, as you:"),
    ...leftOut.map((program) => [span(redact(describeProgram(program)))]),
  ];
}

/** A pipeline's agent file can switch permissions off for its step. */
const unguardedSteps = ({ project }: RunOutline): Line[] =>
  project
    .pipeline()
    .warnings.flatMap((text) =>
      text.includes(PERMISSIONS_OFF) ? [alarm(text.slice(text.indexOf(PERMISSIONS_OFF)))] : [],
    );

function agentLines(situation: Situation): Line[] {
  const { project, agents } = situation.outline;
  const offer = offerIn(situation);
  const settings = offersAuto(offer) ? { ...project.settings, permissions: "auto" as const } : project.settings;
  const may = isSandboxed(settings) ? MAY_IN_SANDBOX : MAY;
  const program = `your own program, ${isSandboxed(settings) ? "inside the sandbox" : "with all your permissions"}`;
  const found = offer?.allow.map(({ command }) => command) ?? [];
  const allowed = [
    settings.allow.length > 0 && [span(`also allowed: ${count(settings.allow.length, "command")} in allow`, "quiet")],
    found.length > 0 && [span("detected for allow: ", "busy"), span(situation.redact(listed(found, 3)))],
  ].filter((line) => line !== false);
  if (agents.length === 0) return [[span("none: the pipeline has no agent step", "quiet")]];
  const isOff = (name: string) => isBuiltIn(project, name) && isUnguarded(settings, name);
  // A short screen keeps the first lines.
  return agents
    .toSorted((a, b) => Number(isOff(b)) - Number(isOff(a)))
    .flatMap((name): Line[] => {
      const isDefault = name === settings.agent_backend.toLowerCase();
      const role = isDefault ? settings.model : name === settings.fallback_agent?.toLowerCase() && "fallback";
      const who = [span(name, "bold"), ...(role ? [span(` (${role})`)] : [])];
      if (project.agents(name).type === "person") return [[...who, DOT, span("tasks are handed to a person")]];
      if (!isBuiltIn(project, name)) return [[...who, DOT, span(program)]];
      const level = permissionsOf(settings, name);
      return [[...who, DOT, ...may[level]], ...(level === "edits" ? allowed : [])];
    });
}

function commandLines({ outline, detected, declined, trial, redact }: Situation, columns: number) {
  const { settings, policy } = outline.project;
  const { checks, optionalChecks } = policy();
  const row = (key: (typeof DETECTABLE)[number], name: string, index: number, optional = false): Line => {
    const file = declined ? undefined : detected[key].find(({ command }) => command === name)?.file;
    const aside = [optional && [span("optional", "quiet")], file ? [span(`detected in ${file}`, "busy")] : null];
    return spread([span(redact(name))], joined([...aside, verdict(trial?.[key][index])], span("  ")), columns);
  };
  const own = outline.tasks.filter(({ spec }) => spec.checks.length > 0).length;
  const none = own === 0 ? "None: tasks land unverified." : "None: tasks without their own land unverified.";
  const ifDeclined = (key: (typeof DETECTABLE)[number]) =>
    declined && detected[key].length > 0 ? [span(` (${detected[key].length} detected, and declined)`, "quiet")] : [];
  return {
    "Set-up":
      settings.setup.length > 0
        ? settings.setup.map((line, index) => row("setup", line, index))
        : [[span("none", "quiet"), ...ifDeclined("setup")]],
    Checks: [
      ...(checks.length === 0 ? [[...alarm(none), ...ifDeclined("checks")]] : []),
      ...[...checks, ...optionalChecks].map(({ name, optional }, index) => row("checks", name, index, optional)),
      ...(own > 0
        ? [[span(`and the checks of ${own === 1 ? "1 task" : `${own} tasks`} in the backlog`, "quiet")]]
        : []),
    ],
  };
}

const verdict = (ran: Ran | undefined): Line | null =>
  ran
    ? [
        ran.passed
          ? span(ran.tookMs < 1000 ? "✓ passed" : `✓ ${duration(ran.tookMs).padStart(6)}`, "good")
          : span("✗ failed", "bad"),
      ]
    : null;

function baseLines({ trial, outline, redact }: Situation): [string, Style][] {
  if (!trial) return [];
  const named = ({ line }: Ran) => `\`${shorten(oneLine(redact(line)), 30)}\``;
  const broken = trial.setup.find(({ passed }) => !passed);
  if (broken)
    return [[`✗ ${named(broken)} ${broken.ending}. Every task would fail there, before its agent starts.`, "bad"]];
  const required = trial.checks.slice(0, outline.project.policy().checks.length);
  const red = required.filter(({ passed }) => !passed);
  const [first] = red;
  if (!first) return [[required.length > 0 ? "✓ Green: every required check passes." : "✓ The set-up works.", "good"]];
  const which =
    red.length === 1 ? `${named(first)} ${first.ending}` : `${named(first)} and ${red.length - 1} more fail`;
  return [[`✗ Red: ${which}. You can still start, but no task lands until it makes the checks pass.`, "bad"]];
}

function limitLines({ project: { settings, hasFleet, isParallelismSet }, paths }: RunOutline): Line[] {
  const { budget_usd, task_budget_usd, timeout, max_iterations, process_timeout_minutes } = settings;
  const each = paths.length > 1 ? " for each backlog" : "";
  const some = (...parts: (string | false)[]) => parts.map((text) => text !== false && [span(text)]);
  const budget =
    budget_usd > 0
      ? [span(`${dollars(budget_usd)} budget${each}`, "bold")]
      : alarm(task_budget_usd > 0 ? "No overall budget" : "No budget: nothing limits what is spent");
  const money = some(
    task_budget_usd > 0 && `${dollars(task_budget_usd)} a task`,
    timeout > 0 && `stops after ${duration(timeout * 1000)}`,
    settings.until !== undefined && `stops at ${settings.until}`,
  );
  const work = some(
    hasFleet && !isParallelismSet ? "as many at once as the fleet has slots" : `${slotsUnder(settings)} at once`,
    `${count(1 + settings.max_task_retries, "attempt")} a task`,
    max_iterations > 0 && `${max_iterations} in all`,
    process_timeout_minutes > 0 && `${duration(process_timeout_minutes * 60_000)} an attempt`,
  );
  return [joined([budget, ...money], DOT), joined(work, DOT)];
}

export const hasCommands = ({ outline: { project } }: Situation): boolean =>
  project.settings.setup.length + project.policy().checks.length + project.policy().optionalChecks.length > 0;

export const offerIn = ({ offer, declined }: Situation): PermissionOffer | null => (declined ? null : offer);

/** All that is on offer, with the permissions as far as they are settled. */
export const offered = ({ detected, offer }: Situation): DetectedCommands => ({ ...detected, ...settingsOf(offer) });

export const awaitsTrial = (situation: Situation): boolean => offerIn(situation)?.sandbox.type === "untried";

export const canDecline = (situation: Situation): boolean =>
  isAnyDetected(offered(situation)) || offersAuto(situation.offer);

export const canSave = (situation: Situation): boolean => canDecline(situation) && !situation.declined;
