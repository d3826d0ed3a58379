import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { adaptersIn, type KnownAdapter } from "../agents/adapters.ts";
import { pluginAdapter } from "../agents/plugin-adapter.ts";
import { type AgentContext, adaptedAgent, agentsIn, heldBack, type Registered } from "../agents/registry.ts";
import { BUILT_IN_SOURCES } from "../backlog/listed-source.ts";
import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import type { Program } from "../controller/trust/programs.ts";
import { validatorOf } from "../core/answers.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { builtInNotifiers } from "../notify/index.ts";
import { STRATEGIES } from "../pipeline/strategies.ts";
import type { ProgramAgent } from "../ports/agent.ts";
import type { Notifier } from "../ports/notifier.ts";
import type { Plugin, PluginApi, PluginSource } from "../ports/plugin.ts";
import type { Step } from "../ports/step.ts";
import { builtInSteps } from "../steps/index.ts";
import { exec } from "../system/exec.ts";
import { issueSource } from "./issue-source.ts";

const method = z.custom((value) => typeof value === "function", { error: "should be a function" });
const params = z
  .record(z.string(), z.record(z.string(), z.unknown()), { error: "should give each name a JSON Schema" })
  .optional();
const SHAPES = {
  step: z.object({ run: method, params }),
  source: z.union([z.object({ file: method, params }), z.object({ tasks: method, params })], {
    error: "should have a function named tasks or file",
  }),
  agent: z.union([z.object({ command: method }), z.object({ type: z.literal("person") })], {
    error: "should have a function named command",
  }),
  notifier: method.nullable(),
};

/** Everything that can be named. whilly's own come in by the same calls as a plugin's. */
export class Registry implements Omit<PluginApi, "adapter"> {
  readonly root: string;
  /** The agents among `agents` that run in `whilly bridge`. */
  readonly adapters: Map<string, KnownAdapter>;
  readonly steps = new Map<string, Step>();
  readonly sources = new Map<string, PluginSource>();
  readonly agents = new Map<string, Registered>();
  /** Null for a channel that is turned off. */
  readonly notifiers = new Map<string, Notifier | null>();

  constructor(private readonly around: AgentContext) {
    this.root = around.places.root;
    this.adapters = adaptersIn(around.settings);
  }

  adapter(name: string, known: KnownAdapter): void {
    this.#add("agent", this.agents, name, adaptedAgent(name, known, this.around));
    this.adapters.set(name, known);
  }

  readonly step = (name: string, step: Step): void => this.#add("step", this.steps, name, step);
  readonly source = (name: string, source: PluginSource): void => this.#add("source", this.sources, name, source);
  readonly agent = (name: string, agent: Registered): void =>
    this.#add("agent", this.agents, String(name).toLowerCase(), agent);
  readonly notifier = (name: string, notify: Notifier | null): void =>
    this.#add("notifier", this.notifiers, name, notify);

  #add<T>(kind: keyof typeof SHAPES, things: Map<string, T>, name: string, thing: T): void {
    // A plugin may have had an agent's name before whilly had a preset for it.
    const isPreset = kind === "agent" && this.#yields(name);
    const taken =
      (things.has(name) && !isPreset) ||
      (kind === "step" && (name in STRATEGIES || ["id", "wires", "do"].includes(name)));
    if (taken) throw new UserError(`the name of its ${kind} "${name}" is taken`);
    if (kind !== "agent" && !/^@?[a-z][\w.-]*$/i.test(name))
      throw new UserError(`its ${kind} "${name}" needs a name of letters, digits, ., _ and -`);
    const [issue] = SHAPES[kind].safeParse(thing).error?.issues ?? [];
    if (issue) throw new UserError([`its ${kind} "${name}":`, ...issue.path, issue.message].join(" "));
    if (isPreset && things.has(name)) this.adapters.delete(name);
    things.set(name, thing);
  }

  #yields(name: string): boolean {
    const known = this.adapters.get(name);
    return known !== undefined && !known.binKey && !known.origin;
  }
}

export function builtIns(settings: Settings, places: Places, mode: { unwatched?: boolean } = {}): Registry {
  const around = { settings, places, ...mode };
  const whilly = new Registry(around);
  for (const [name, step] of builtInSteps) whilly.step(name, step);
  for (const [name, source] of Object.entries(BUILT_IN_SOURCES)) whilly.source(name, source);
  whilly.source("github_issues", issueSource(places.root, settings));
  for (const [name, agent] of agentsIn(around)) whilly.agent(name, agent);
  for (const [name, notify] of Object.entries(builtInNotifiers(settings))) whilly.notifier(name, notify);
  return whilly;
}

/** A built-in agent whose program is left out must not be mistaken for the one on `PATH`. */
export function holdBackAgents({ root, agents, adapters }: Registry, leftOut: Program[]): void {
  for (const [name, agent] of agents) {
    const program = leftOut.find(({ key }) => key === adapters.get(name)?.binKey);
    if (program) agents.set(name, heldBack(agent as ProgramAgent, program, root));
  }
}

/** A path is from the repository's root, and a package is the repository's own. */
export async function loadPlugin(registry: Registry, name: string): Promise<void> {
  const { root, step, source, agent, notifier } = registry;
  try {
    const plugin = await locate(root, name);
    const module = (await import(plugin)) as { default?: Plugin };
    if (typeof module.default !== "function")
      throw new Error("its default export should be a function that takes whilly's API");
    // What only whilly's own steps may have is left behind.
    const own: PluginApi["step"] = (kind, given) => {
      for (const schema of Object.values(given?.params ?? {})) validatorOf(schema);
      step(kind, { params: given?.params, edits: given?.edits, run: given?.run?.bind(given) });
    };
    const adapter: PluginApi["adapter"] = (given, what) => {
      const key = String(given).toLowerCase();
      registry.adapter(key, pluginAdapter(key, what, { plugin, root }));
    };
    await module.default({ root, step: own, source, agent, adapter, notifier });
  } catch (error) {
    throw new UserError(
      `The plugin ${name} cannot be used: ${messageOf(error).split("\n")[0]?.replace(/\.$/, "")}. Mend it, or take it out of plugins.`,
    );
  }
}

async function locate(root: string, name: string): Promise<string> {
  if (/^[./]/.test(name) || existsSync(resolve(root, name))) return pathToFileURL(resolve(root, name)).href;
  // Node 20 resolves an import only from the importing file, and `require` misses a package that has only an ES module.
  const script = "console.log(import.meta.resolve(process.argv[1]))";
  const { code, out } = await exec(process.execPath, ["--input-type=module", "-e", script, "--", name], { cwd: root });
  if (code !== 0) throw new Error(`it is not installed in ${root}. Run: npm install --save-dev ${name}`);
  return out.trim();
}
