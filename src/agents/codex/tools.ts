import type { ToolList } from "../tool-list.ts";
import type { CodexHook } from "./hooks.ts";

// Codex has other tools than those that an agent file names, and reads and searches through its shell.

/** These act on nothing but the conversation. */
const HARMLESS = /^(update_plan|request_user_input|tool_search)$/;
const SUBAGENTS = /(_agents?|_agent_models|send_input)$/;
/** With these options a program that reads would write, or run another. */
const ACTING_OPTION = /^(-(exec|ok|delete|fprint|fls)|--(pre|hostname-bin)\b)/;

/** The search is made by the model's service, where no hook sees it. */
export const toolOptions = (list: ToolList): string[] =>
  list.allows("WebSearch") ? [] : ["-c", 'web_search="disabled"'];

export function isListed(list: ToolList, { tool_name: tool = "", tool_input: input }: CodexHook): boolean {
  const text = input?.command ?? "";
  const patches = () => patchedFiles(text).length > 0 && patchedFiles(text).every((file) => list.allowsChange(file));
  if (tool === "apply_patch") return patches();
  if (tool === "Bash")
    return list.allowsLine(text, (words) => (words[0] === "apply_patch" ? patches() : reads(list, words)));
  if (tool === "view_image") return list.allows("Read", input?.path);
  return (
    HARMLESS.test(tool) ||
    list.allows(tool) ||
    (!tool.startsWith("mcp__") && SUBAGENTS.test(tool) && list.allows("Agent"))
  );
}

export const patchedFiles = (patch: string): string[] =>
  patch.match(/(?<=^\s*\*\*\* (?:\w+ File|Move to): ).+/gm) ?? [];

function reads(list: ToolList, [program = "", ...args]: string[]): boolean {
  if (args.some((arg) => ACTING_OPTION.test(arg))) return false;
  const on = (tool: string, given = args) => {
    const paths = given.filter((arg) => !/^-|^\d+$/.test(arg));
    return list.allows(tool) || (paths.length > 0 && paths.every((path) => list.allows(tool, path)));
  };
  switch (program) {
    case "cat":
    case "head":
    case "tail":
    case "nl":
    case "wc":
      return on("Read");
    case "sed": {
      const [quiet, script = "", ...files] = args;
      const prints = quiet === "-n" && /^\d+(,(\d+|\$))?p$/.test(script) && !files.some((file) => file.startsWith("-"));
      return prints && on("Read", files);
    }
    case "ls":
    case "pwd":
      return on("Read") || on("Glob");
    case "find":
      return list.allows("Glob");
    case "grep":
    case "rg":
      return list.allows("Grep") || (args.includes("--files") && list.allows("Glob"));
    default:
      return false;
  }
}
