import type { CliCommand } from "../entry.ts";

export const completionCommand: CliCommand = {
  usage: "completion <shell>",
  summary: "print the script that completes commands, flags and task ids in bash, zsh or fish",
  examples: ["whilly completion bash", "whilly completion fish > ~/.config/fish/completions/whilly.fish"],
  trust: "needless",
  plain: true,
  action: async (_, shell) => (await import("../completion/scripts.ts")).completion(shell),
};

export const completeCommand: CliCommand = {
  usage: "complete [words...]",
  summary: "what the last word could become, for those scripts",
  examples: [],
  trust: "needless",
  plain: true,
  action: async (_, words) => (await import("../completion/candidates.ts")).complete(words),
};
