import { Option } from "commander";
import { type Entry, json } from "./entry.ts";

export const UPKEEP: Entry[] = [
  {
    usage: "doctor",
    summary: "find what is wrong or left over, and say how to fix it; changes nothing",
    examples: ["whilly doctor", "whilly doctor --json"],
    options: [new Option("--no-gh", "do not ask GitHub whether the tasks' issues are closed"), json()],
    action: async (options) => (await import("../doctor.ts")).doctor(options),
  },
  {
    usage: "clean",
    summary: "remove worktrees and branches that have landed, and list what is kept",
    examples: ["whilly clean --dry-run", "whilly clean", "whilly clean --drop-kept"],
    options: [
      new Option("--dry-run", "only say what would be removed"),
      new Option("--drop-kept", "also drop what agents wrote and did not land, which is kept under refs/whilly/kept"),
      json(),
    ],
    action: async (options) => (await import("../clean.ts")).clean(options),
  },
  {
    usage: "lock",
    summary: "show who holds this repository's lock",
    examples: ["whilly lock", "whilly lock --json"],
    options: [json()],
    action: async (options) => (await import("../lock.ts")).lock(options),
  },
];
