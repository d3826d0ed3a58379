import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";
import { textOf } from "../input.ts";

export const sendCommand: CliCommand = {
  usage: "send <id> [text...]",
  forTasks: "underWay",
  summary: "give a task's agent a message; - reads it from stdin",
  examples: ['whilly send T-1 "Use port 8080"', "whilly send T-1 - < notes.txt", 'whilly send --all "No new packages"'],
  options: [new Option("--all", "to every agent at work; give no id"), planOption()],
  async action(client, id: string, words: string[], options) {
    const { send, sendToAll } = await import("../../app/steering.ts");
    // With `--all` there is no id, so the first word is already part of the text.
    if (options.all) return sendToAll(client, { ...options, text: await textOf([id, ...words], "message") });
    return send(client, { ...options, id, text: await textOf(words, "message") });
  },
};
