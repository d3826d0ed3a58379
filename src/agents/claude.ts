import type { Briefing, ProgramAgent } from "../api/agent.ts";
import { UserError } from "../core/errors.ts";
import { versionAtLeast } from "../core/text.ts";
import { exec, findProgram } from "../system/exec.ts";
import { hookSettings, readHook } from "./claude-hooks.ts";
import { marker } from "./marker.ts";
import { fitsInArgument, promptArgument } from "./prompt-argument.ts";

/** The first whose `Stop` hook carries the final message. */
const OLDEST_CLAUDE = "2.1.47";

const LOCAL_GIT = ["status", "diff", "log", "show", "add", "commit", "mv", "rm", "restore", "merge", "ls-files"];

/** Wording changes between releases. A dialog that none of these matches is still reported, a little later. */
const DIALOGS: [RegExp, string][] = [
  [/trust (the files in )?this (folder|repository)/i, "whether you trust this repository"],
  [/login method|custom API key/i, "how to log in"],
  [/text style/i, "its first-run questions"],
];

/** Claude Code in its own terminal interface. Its hooks are passed with each launch; no settings file is touched. */
export function claudeAgent(bin: string, root: string): ProgramAgent {
  let version: string | null = null;
  return {
    type: "program",
    interactive: true,
    // Puts a half-typed draft aside. Claude Code brings it back once our message is sent.
    keysBeforePaste: ["C-s"],

    async preflight() {
      version ??= await versionOf(bin, root);
    },

    howToReport: () =>
      "When the task is finished, say briefly what you did, for the tasks that build on it, and end that message " +
      `with ${marker("COMPLETE")} on a line of its own. If you cannot finish, say why and end instead with ` +
      `${marker("BLOCKED")} (an outside obstacle), ${marker("HUMAN_LOOP")} (a person must decide) or ` +
      `${marker("FAILED")} (you tried and could not). To ask a question, end your message with no marker at all.`,

    command: (briefing) => [
      findProgram(bin, root) ?? bin,
      ...["--settings", JSON.stringify({ ...hookSettings(version ?? ""), permissions: { allow: allowed(briefing) } })],
      ...["--permission-mode", "acceptEdits"],
      ...(briefing.model ? [`--model=${briefing.model}`] : []),
      "--",
      promptArgument(briefing),
    ],

    readSignal: readHook,

    describeDialog(screen) {
      const topic = DIALOGS.find(([words]) => words.test(screen))?.[1];
      return topic ? `Claude Code asks ${topic}. Answer in its pane.` : null;
    },
  };
}

/** Besides editing files, the agent may run the checks and local git unasked. Anything else asks in its pane. */
function allowed({ checks, prompt, mailbox }: Briefing): string[] {
  // A parenthesis would end the rule early, and a star would widen it to other commands.
  const plainChecks = checks.map((check) => check.command).filter((command) => !/[()*\n]/.test(command));
  return [
    ...plainChecks.map((command) => `Bash(${command})`),
    ...LOCAL_GIT.map((verb) => `Bash(git ${verb} *)`),
    ...(fitsInArgument(prompt) ? [] : [`Read(/${mailbox.prompt})`]),
  ];
}

async function versionOf(bin: string, root: string): Promise<string> {
  const program = findProgram(bin, root);
  if (!program) {
    throw new UserError(
      `Claude Code (${bin}) was not found. Install it with npm install -g @anthropic-ai/claude-code, ` +
        "set CLAUDE_BIN to its path, or choose another agent with agent_backend.",
    );
  }
  const { code, out, err } = await exec(program, ["--version"], { timeoutMs: 30_000 });
  if (code !== 0) throw new UserError(`${program} --version failed: ${err}. Reinstall Claude Code.`);
  if (/\d\.\d/.test(out) && !versionAtLeast(out, OLDEST_CLAUDE)) {
    throw new UserError(`Claude Code ${out.trim()} is too old; whilly needs ${OLDEST_CLAUDE}. Run: claude update`);
  }
  return out;
}
