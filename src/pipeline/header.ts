import { orIfBadInput } from "../core/errors.ts";
import type { Isolation } from "../core/events.ts";
import type { SourceNode } from "../ports/step.ts";
import { openPipelineFile } from "./files.ts";
import { countOf, faultAt, isAbsent, keysOf, spotOf } from "./source-node.ts";

export const WORKSPACES: Record<string, Isolation> = { "git-worktree": "worktree", "dir-copy": "copy", none: "none" };

/** `name`, or `{ name: { … } }`. */
export function choiceAt(
  spot: SourceNode,
  what: string,
  choices: string[],
): { name: string; options: SourceNode } | null {
  if (isAbsent(spot)) return null;
  const [name, second] = typeof spot.value === "string" ? [spot.value] : keysOf(spot, what);
  if (name === undefined || second !== undefined || !choices.includes(name)) {
    spot.fail(`${what} cannot be "${second ?? name}" in this version. It is one of: ${choices.join(", ")}`);
  }
  return { name, options: spot.at(name) };
}

interface HeaderSetting {
  key: "max_parallel" | "max_agents" | "isolation";
  path: [];
  value: unknown;
  layer: "pipeline";
  origin: string;
}

/** The settings that a pipeline file gives. */
export function settingsIn(top: SourceNode): HeaderSetting[] {
  const workspace = choiceAt(top.at("workspace"), "workspace", Object.keys(WORKSPACES));
  if (workspace) keysOf(workspace.options, workspace.name, workspace.name === "git-worktree" ? ["branch"] : []);
  const given = (key: HeaderSetting["key"], spelt: string, value: () => unknown): HeaderSetting[] =>
    isAbsent(top.at(spelt))
      ? []
      : [{ key, path: [], value: value(), layer: "pipeline", origin: `${top.file}: ${spelt}` }];
  return [
    ...given("max_parallel", "parallel", () => countOf(top.at("parallel"), "parallel")),
    ...given("max_agents", "max_agents", () => countOf(top.at("max_agents"), "max_agents")),
    ...given("isolation", "workspace", () => WORKSPACES[workspace?.name ?? ""]),
  ];
}

export const refuseSetting = (message: string): never => {
  throw faultAt("pipeline", message);
};

/** A fault in the file is for a run to report. It must keep nobody from stopping one, or from deciding a review. */
export const fromPipeline = (root: string, file: string): HeaderSetting[] =>
  file.startsWith("recipe:")
    ? []
    : orIfBadInput(() => settingsIn(spotOf(openPipelineFile(root, file, refuseSetting).text, file)), []);
