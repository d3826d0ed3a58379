import { resolve } from "node:path";
import { isMcp, type ToolList, wildcard } from "../tool-list.ts";
import type { ServerEventOf } from "./events.ts";
import { actionOn, type Rule } from "./permissions.ts";

const EDITING = ["Edit", "Write"];
/** These are not tools: they ask about a use of one, or answer a call of an unknown one. */
const SAFEGUARDS = ["external_directory", "doom_loop", "invalid"];
/** The permissions whose requests show enough to be held to a pattern, with the tool that each stands for. */
const JUDGED = new Map(
  Object.entries({ bash: "Bash", edit: "Edit", read: "Read", webfetch: "WebFetch", skill: "Skill" }),
);

/** Holds a session to an agent file's tools. It only ever takes away from `usual`, the rules that would hold without it. */
export class ToolGate {
  readonly refusal: string;
  readonly #list: ToolList;
  readonly #usual: Rule[];
  readonly #root: string;
  readonly #whole: string[];
  /** The shell, and what is listed with patterns only. OpenCode asks about each use, and `verdictOn` answers. */
  readonly #patterned: string[];

  /** OpenCode gives paths from `root`. */
  constructor(list: ToolList, usual: Rule[], root: string) {
    this.refusal = list.refusal;
    this.#list = list;
    this.#usual = usual;
    this.#root = root;
    const listed = (whole: boolean) =>
      list.entries.filter(({ pattern }) => (pattern === null) === whole).flatMap(({ tool }) => permissionOf(tool));
    this.#whole = [...new Set([...SAFEGUARDS, ...listed(true)])].filter((name) => name !== "bash");
    const named = [...listed(true), ...listed(false)];
    this.#patterned = [...JUDGED.keys()].filter((name) => named.includes(name) && !this.#whole.includes(name));
  }

  /** Everything is denied, which also hides it, and then the usual rules are said again for what is listed. */
  get rules(): Rule[] {
    const asking = (rule: Rule): Rule => (rule.action === "allow" ? { ...rule, action: "ask" } : rule);
    return [
      { permission: "*", pattern: "*", action: "deny" },
      ...this.#whole.flatMap((name) => this.#usualFor(name)),
      ...this.#patterned.flatMap((name) => this.#usualFor(name).map(asking)),
    ];
  }

  /** `usual` is a request that would have been made without the list too. */
  verdictOn({ permission, patterns, metadata }: ServerEventOf<"permission.asked">): "unlisted" | "allowed" | "usual" {
    if (!this.#patterned.includes(permission)) return "usual";
    const line = metadata.command ?? "";
    const listed =
      permission === "bash"
        ? this.#list.allowsLine(line)
        : patterns.every((subject) => this.#allows(permission, subject));
    if (!listed) return "unlisted";
    return actionOn(this.#usual, permission, patterns) === "allow" ? "allowed" : "usual";
  }

  #allows(permission: string, subject: string): boolean {
    if (permission === "edit") return this.#list.allowsChange(resolve(this.#root, subject));
    return this.#list.allows(
      JUDGED.get(permission) ?? "",
      permission === "read" ? resolve(this.#root, subject) : subject,
    );
  }

  /** A name has a star when it stands for all the tools of an MCP server. */
  #usualFor(name: string): Rule[] {
    return this.#usual.flatMap((rule) => {
      if (wildcard(rule.permission, name)) return { ...rule, permission: name };
      return wildcard(name, rule.permission) ? rule : [];
    });
  }
}

/** OpenCode's name for what a tool needs. A subagent would have rules of its own, so there are none. */
function permissionOf(tool: string): string[] {
  if (isMcp(tool)) {
    const [, server = "", name = "*"] = tool.split("__");
    return /^[\w-]+$/.test(server) ? [`${server}_${name}`] : [];
  }
  if (tool === "Agent" || tool.includes("*")) return [];
  if (tool === "AskUserQuestion") return ["question"];
  return [EDITING.includes(tool) ? "edit" : tool.toLowerCase()];
}
