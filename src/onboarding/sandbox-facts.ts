import { SANDBOX_LISTS } from "../config/keys/sandbox.ts";
import { isSandboxed } from "../config/settings.ts";
import { listed } from "../core/text.ts";
import type { Project } from "../project/project.ts";
import { lacksContainer } from "../project/untrusted.ts";
import type { Style } from "../terminal/spans.ts";
import type { SandboxState } from "./permissions.ts";

type Sentence = [text: string, style?: Style];

/** What the first screen says of the sandbox: how its trial stands, and what it holds back. */
export function sandboxSentences(project: Project, sandbox: SandboxState | undefined): Sentence[] {
  if (!sandbox) return isSandboxed(project.settings) ? walls(project) : [];
  switch (sandbox.type) {
    case "untried":
      return [
        ["Not tried yet. Enter first tries the set-up and checks in it, and without it if one fails.", "busy"],
        ...walls(project),
      ];
    case "fit":
      return [["✓ Tried: nothing fails because of it.", "good"], ...walls(project)];
    case "unwanted":
      return [["off", "quiet"]];
    case "unavailable":
      return [[`Not available. ${sandbox.why}`, "quiet"]];
    case "unfit":
      return [[`✗ Off: ${sandbox.why}`, "bad"]];
  }
}

function walls(project: Project): Sentence[] {
  const { settings } = project;
  const widened = SANDBOX_LISTS.filter((key) => key !== "sandbox_command" && settings[key].length > 0);
  return [
    settings.sandbox_command.length > 0 || lacksContainer(project)
      ? ["Tasks run in the container that sandbox_command starts."]
      : [
          "A task can write only its worktree, cannot read your keys, and reaches only its model and package registries.",
        ],
    ...(widened.length > 0 ? [[`! Widened by ${listed(widened)}.`, "urgent"] satisfies Sentence] : []),
  ];
}
