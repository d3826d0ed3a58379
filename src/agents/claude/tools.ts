import type { Bridge } from "../../api/adapter.ts";
import { HOOK_TIMEOUT_SECONDS, hookCommand, toolDenial } from "../hook-server.ts";
import { tellUnlisted } from "../refusal.ts";
import { isMcp, type ToolList } from "../tool-list.ts";
import { describeUse, toolUse, type Use } from "./shapes.ts";

/** Hides the tools that are not named at all. */
export function toolFlags({ entries }: ToolList): string[] {
  const names = [...new Set(entries.map(({ tool }) => tool))];
  return [
    `--tools=${names.filter((name) => !isMcp(name)).join(",")}`,
    ...(names.some(isMcp) ? [] : ["--strict-mcp-config"]),
  ];
}

/** Refuses a use that matches no pattern. Rules could not: they yield to the user's own, and `all` skips them. */
export function toolHooks(bridge: Bridge, name: string, list: ToolList) {
  const command = hookCommand(bridge, name, (input) => {
    const use = toolUse.safeParse(input).data;
    if (use && isListed(list, use)) return null;
    tellUnlisted(bridge, use ? describeUse(use) : "a tool");
    return toolDenial(list.refusal);
  });
  return { PreToolUse: [{ hooks: [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS }] }] };
}

export function isListed(list: ToolList, { tool_name: tool, tool_input: input }: Use): boolean {
  if (tool === "Bash") return list.allowsLine(input?.command ?? "");
  const subject = input?.file_path ?? input?.notebook_path ?? input?.path ?? input?.url;
  return list.allows(tool, subject ?? input?.subagent_type ?? input?.skill);
}
