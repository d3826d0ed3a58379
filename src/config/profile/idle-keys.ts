import { isTable } from "../../system/json.ts";
import type { Profile } from "./index.ts";
import type { ProfileFile, Stage } from "./schema.ts";

/** The keys that are accepted for the sake of Python Whilly's files, and that nothing acts on. */
const IDLE_KEYS = ["repositories", "release_policy", "environment", "outputs"] as const;

/** What whilly reads of each sink's `config`, besides `stage_id`. */
const SINK_KEYS: Record<string, string[]> = { github_pr: ["draft", "base"] };

/** An empty list, table or text asks for nothing. */
const asks = (value: unknown): boolean =>
  Array.isArray(value) || isTable(value) ? Object.keys(value).length > 0 : (value ?? "") !== "";

const keysGiven = (values: Record<string, unknown>): string[] => Object.keys(values).filter((key) => asks(values[key]));

const otherConfig = (config: Record<string, unknown>, read: string[]): string[] =>
  keysGiven(config).flatMap((key) => (read.includes(key) ? [] : `config.${key}`));

/** The keys of one file that nothing acts on, and that the loaded profile does not keep. `steps` are all that it has. */
export function idleKeysIn(file: ProfileFile, steps: Stage[]): string[] {
  const commands = [...(file.verification?.commands ?? []), ...file.verification_commands];
  const absent = (file.human_loop?.required_steps ?? []).filter((id) => !steps.some((step) => step.id === id));
  return [
    ...IDLE_KEYS.filter((key) => asks(file[key])),
    ...commands.flatMap(({ name, repair_max_attempts: most }) =>
      asks(most) ? `repair_max_attempts of the check ${name}` : [],
    ),
    ...absent.map((id) => `human_loop.required_steps for the absent stage ${id}`),
  ];
}

/** `hasAgent` says whether the stage is an agent's turn, which alone has a prompt. */
export function idleKeysOfStage({ id, agent_mode, repo_role, config }: Stage, hasAgent: boolean): string[] {
  const read = ["command", "commands", ...(hasAgent ? ["prompt"] : [])];
  return [...keysGiven({ agent_mode, repo_role }), ...otherConfig(config, read)].map(
    (key) => `${key} of the stage ${id}`,
  );
}

/** Only the first `json_plan` is read, and of that only the path. */
export function idleSources({ sources }: Profile): string[] {
  const first = sources.find(({ type }) => type === "json_plan");
  return sources.flatMap((source) => {
    const { type, filters, query, url, config } = source;
    if (source !== first) return type === "json_plan" ? "each source json_plan but the first" : `the source ${type}`;
    const keys = [...keysGiven({ filters, query, url }), ...otherConfig(config, ["path"])];
    return keys.map((key) => `${key} of the source ${type}`);
  });
}

export const idleSinks = ({ sinks }: Profile, byPull: boolean): string[] =>
  sinks.flatMap(({ type, config }) => {
    if (["github_pr", "ci_status"].includes(type) && !byPull) return `the sink ${type}`;
    return otherConfig(config, ["stage_id", ...(SINK_KEYS[type] ?? [])]).map((key) => `${key} of the sink ${type}`);
  });
