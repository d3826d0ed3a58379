import { Option } from "commander";
import { UserError } from "../../core/errors.ts";
import { commaSeparated, timeOfDay } from "../../core/text.ts";
import { isoTime } from "../../logs/fields.ts";
import { untilInterrupted } from "../../system/interrupts.ts";
import { table } from "../../terminal/table.ts";
import { contactText, loadText } from "../../views/machines.ts";
import type { CliCommand } from "../entry.ts";

const whole =
  (flag: string, most: number) =>
  (text: string): number => {
    if (!/^[1-9]\d*$/.test(text) || Number(text) > most)
      throw new UserError(`${flag} is "${text}". Give a whole number from 1 to ${most}.`);
    return Number(text);
  };

const app = () => import("../../app/fleet.ts");

export const fleetCommand: CliCommand = {
  usage: "fleet",
  summary: "set up the server through which other machines work, and see to those",
  examples: ["whilly fleet init", "whilly fleet up", "whilly fleet invite north", "whilly fleet workers"],
  commands: [
    {
      usage: "init",
      summary: "write a nats-server configuration with TLS, and set fleet_url",
      examples: ["whilly fleet init --host desk.example.com"],
      trust: "needless",
      options: [
        new Option("--host <name>", "the name or address by which workers reach this machine (default: its hostname)"),
        new Option("--port <n>", "the server's").argParser(whole("--port", 65_535)).default(4222),
      ],
      action: async (_, options) => (await app()).initFleet(options),
    },
    {
      usage: "up",
      summary: "run that server until Ctrl-C",
      examples: ["whilly fleet up"],
      trust: "needless",
      plain: true,
      action: async (client) => void (await (await app()).serveFleet(client, untilInterrupted())),
    },
    {
      usage: "invite <name>",
      summary: "give a new machine credentials, and print the command to run there",
      examples: ["whilly fleet invite north"],
      trust: "needless",
      action: async (_, name) => (await app()).inviteWorker(name),
    },
    {
      usage: "workers",
      summary: "list the workers, with their load and last contact",
      examples: ["whilly fleet workers", "whilly fleet"],
      isDefault: true,
      trust: "needless",
      async action(client) {
        const all = await (await app()).workers(client);
        const rows = all.map((it) => [
          it.name,
          it.state,
          it.slots === null ? "" : `${it.agents}/${it.slots}`,
          loadText(it.load),
          contactText(it.heardAtMs, Date.now()),
          it.tags.join(","),
        ]);
        const workers = all.map(({ heardAtMs, load, ...rest }) => ({
          ...rest,
          cpu_percent: load?.cpuPercent ?? null,
          memory_percent: load?.memoryPercent ?? null,
          last_contact: heardAtMs === null ? null : isoTime(heardAtMs),
        }));
        return {
          data: { workers },
          text:
            rows.length > 0
              ? table([["NAME", "STATE", "AGENTS", "LOAD", "LAST CONTACT", "TAGS"], ...rows])
              : "No worker has answered. For a new one: whilly fleet invite NAME",
          advice: all.flatMap(({ state, remark }) => (state === "mismatched" && remark) || []),
        };
      },
    },
    {
      usage: "drain <name>",
      summary: "have a worker finish its tasks and take no more",
      examples: ["whilly fleet drain north", "whilly fleet drain north --undo"],
      trust: "needless",
      options: [new Option("--undo", "have it take tasks again")],
      action: async (client, name, { undo }) => (await app()).drain(client, { name, undo }),
    },
    {
      usage: "revoke <name>",
      summary: "take a worker's credentials away, at once",
      examples: ["whilly fleet revoke north"],
      trust: "needless",
      action: async (_, name) => (await app()).revokeWorker(name),
    },
  ],
};

export const workerCommand: CliCommand = {
  usage: "worker",
  summary: "work for a fleet on this machine, until Ctrl-C",
  examples: [
    "whilly worker --connect tls://desk.example.com:4222 --name north --invite north.json",
    "whilly worker --name north --slots 6 --tags gpu",
  ],
  trust: "needless",
  plain: true,
  options: [
    new Option("--connect <url>", "the fleet's server (default: the invitation's, or fleet_url)"),
    new Option("--name <name>", "(default: the invitation's, or the hostname)"),
    new Option("--slots <n>", "agents that work at once").argParser(whole("--slots", 1000)).default(3),
    new Option("--tags <a,b>", "for the tasks' required_tags").argParser(commaSeparated).default([], "none"),
    new Option("--invite <file>", "from whilly fleet invite; it is needed only the first time"),
  ],
  async action({ tell }, options) {
    await (await import("../../fleet/worker/index.ts")).runWorker(
      options,
      (text) => tell(`${timeOfDay(Date.now())} ${text}`),
      untilInterrupted(),
    );
    process.exit();
  },
};
