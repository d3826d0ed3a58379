import { join, resolve } from "node:path";
import { installCommand, type KnownAdapter } from "../agents/adapters.ts";
import { ownAgent } from "../config/settings.ts";
import { attempt, NotInstalled } from "../core/errors.ts";
import { isClosed } from "../core/task.ts";
import { shorten } from "../core/text.ts";
import type { Project } from "../project/project.ts";
import { blamingTrust, NeedsTrust } from "../project/untrusted.ts";
import { exec, findProgram } from "../system/exec.ts";
import type { DoctorContext } from "./context.ts";
import { apparentLogin } from "./logins.ts";
import { edit, type Finding, finding, ok, warning } from "./note.ts";

const VERSION_TIMEOUT_MS = 60_000;

/** Why an agent is needed, and the file that says so. */
interface AgentUse {
  role: string;
  file: string;
}

/** The agents that a run would use are asked for their version. The others are only looked for. */
export async function examineAgents({ project, plans }: DoctorContext): Promise<Finding[]> {
  if (project instanceof Error) return [];
  const { root, settings } = project;
  const uses = new Map<string, AgentUse>();
  const use = (name: string | null | undefined, role: string, file = "whilly.toml") => {
    if (name && !uses.has(name.toLowerCase())) uses.set(name.toLowerCase(), { role, file: resolve(root, file) });
  };
  use(settings.agent_backend, "the default");
  use(settings.fallback_agent, "the fallback");
  for (const { path, tasks } of plans) {
    const open = Array.isArray(tasks) ? tasks.filter(({ status }) => !isClosed(status)) : [];
    for (const { spec } of open) use(spec.agent, `for ${spec.id} in ${path}`, path);
  }
  const notes = (await Promise.all([...uses].map(([name, why]) => examine(project, name, why)))).flat();
  const others = [...project.registry.adapters].flatMap(([name, known]) =>
    !uses.has(name) && programOf(project, known) ? name : [],
  );
  return others.length > 0 ? [...notes, ok("other_agents", `Also installed: ${others.join(", ")}`)] : notes;
}

async function examine(project: Project, name: string, { role, file }: AgentUse): Promise<Finding[]> {
  const { root, settings } = project;
  const subject = `${name} (${role})`;
  const agent = await attempt(() => project.agents(name));
  const cause = blamingTrust(agent);
  if (cause instanceof NeedsTrust) return [warning("agent_untrusted", `${subject}: ${cause.message}`, "whilly trust")];
  if (agent instanceof Error) return [finding("agent_unknown", `${subject}: ${agent.message}`, edit(file))];
  if (agent.type === "person") return [ok("agent", `${subject}: a person`)];

  const own = ownAgent(settings, name);
  const known = project.registry.adapters.get(name);
  const [verdict, description] = await Promise.all([
    attempt(() => agent.preflight()),
    known ? describe(project, known) : findProgram(own?.command[0] ?? name, root),
  ]);
  const fix = (known && installCommand(known.adapter)) ?? edit(join(root, "whilly.toml"));
  if (verdict instanceof NotInstalled && project.hasFleet) return [ok("agent", `${subject}: left to the workers`)];
  if (verdict instanceof Error) return [finding("agent_unusable", `${subject}: ${verdict.message}`, fix)];
  const found = [ok("agent", `${subject}: ${description}`)];
  const caveat = agent.checkRole?.({}) ?? "";
  const aboutVersion = verdict?.replace(caveat, "").trim();
  if (aboutVersion) found.push(warning("agent_old", `${subject}: ${aboutVersion}`, fix));
  if (caveat) found.push(warning("agent_unheld", `${subject}: ${caveat}`, edit(join(root, "whilly.toml"))));
  // A server that is already running has its own login.
  const remote = name === "opencode" && settings.opencode_server_url;
  const login = known && !remote ? apparentLogin(name, root) : null;
  if (!login) return found;
  if (login.place) return [...found, ok("login", `${name} has a key or login in ${login.place}; it was not tried`)];
  const text = `No key or login is apparent for ${name}. It may have one where whilly does not look, such as a keychain.`;
  return [...found, warning("no_login", text, login.command)];
}

async function describe(project: Project, known: KnownAdapter): Promise<string> {
  const { title, tested } = known.adapter;
  const program = programOf(project, known);
  if (leftOutBin(project, known) || !tested) return `${title} at ${program}, which was not asked for its version`;
  const printed = program ? (await exec(program, ["--version"], { timeoutMs: VERSION_TIMEOUT_MS })).out : "";
  return `${title} ${shorten(/\d+\.\d\S*?(?=\.?(\s|$))/.exec(printed)?.[0] ?? printed.trim(), 40)} at ${program}`;
}

const leftOutBin = ({ leftOut }: Project, { binKey }: KnownAdapter): string | undefined =>
  leftOut.find(({ key }) => key === binKey)?.value;

const programOf = (project: Project, known: KnownAdapter): string | null =>
  findProgram(leftOutBin(project, known) ?? known.bin, project.root);
