import type { Assignment, Bridge } from "../../ports/adapter.ts";
import { LOCAL_GIT, READING_GIT } from "../local-git.ts";
import { toolListOf } from "../tool-list.ts";

const MODES = { read: "default", edits: "acceptEdits", all: "bypassPermissions" };

export const permissionMode = ({ permissions }: Assignment): string => MODES[permissions];

export function permissionSettings({ permissions, checks, allow, folder, tools }: Bridge): object {
  // The person has chosen this in whilly's settings, and whilly warns of it at the start.
  if (permissions === "all") return { skipDangerousModePermissionPrompt: true };
  // A prompt too long for the command line is a file in this folder.
  const ownFiles = `Read(/${folder}/**)`;
  const listed = (toolListOf({ tools })?.grants({ permissions }) ?? []).map(({ tool, pattern }) =>
    pattern === null ? tool : `${tool}(${pattern})`,
  );
  if (permissions === "read") {
    return {
      permissions: {
        allow: [ownFiles, ...listed, ...exactly(checks), ...withArguments(READING_GIT)],
        deny: ["Edit", "Write", "NotebookEdit"],
      },
    };
  }
  return {
    permissions: { allow: [ownFiles, ...listed, ...exactly(checks), ...withArguments([...LOCAL_GIT, ...allow])] },
  };
}

/** A parenthesis would end the rule early, and a star would widen it to other commands. */
const fitsInRule = (command: string) => !/[()*\n]/.test(command);

const exactly = (commands: string[]) => commands.filter(fitsInRule).map((command) => `Bash(${command})`);

const withArguments = (commands: string[]) =>
  commands.filter(fitsInRule).flatMap((command) => [`Bash(${command})`, `Bash(${command} *)`]);
