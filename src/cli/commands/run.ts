import { Option } from "commander";
import type { Client, Reply } from "../../app/client.ts";
import type { RunOptions, Started } from "../../app/run.ts";
import { lastLeftOut } from "../../controller/trust/left-out.ts";
import { blamingTrust, describeProgram, leftOutText, NeedsTrust } from "../../project/untrusted.ts";
import { indented, note, say } from "../../terminal/output.ts";
import type { CliCommand, Json } from "../entry.ts";
import { runOptions } from "../flags.ts";

export const runCommand: CliCommand = {
  usage: "run [backlogs...]",
  summary: "run a backlog, or continue it",
  isDefault: true,
  examples: ["whilly tasks.json", "whilly run tasks.json --headless --budget-usd 10", "whilly --all"],
  options: [new Option("--all", "run every backlog that is found, in turn"), ...runOptions()],
  trust: "asked",
  action: runBacklogs,
};

/** Where the screen before a first run cannot be drawn without a plugin, it asks to load the plugin. */
export async function runBacklogs(
  client: Client,
  backlogs: string[],
  given: RunOptions & Json,
): Promise<Reply | undefined> {
  const { run } = await import("../../app/run.ts");
  const options = withJsonLines(given);
  const started = await run(client, backlogs, options).catch(async (error: unknown) => {
    if (!(blamingTrust(error) instanceof NeedsTrust)) {
      if (lastLeftOut().length > 0) note(leftOutText(lastLeftOut()));
      throw error;
    }
    if (client.prompt && !options.yes && !(await agreesToLoad(client.prompt))) return { text: "Nothing was started." };
    (await import("../../controller/trust/index.ts")).allowRunning();
    return run(client, backlogs, options);
  });
  return watchIfWanted(client, started);
}

/** A run that is not detached has its JSON as it goes. */
export const withJsonLines = (options: RunOptions & Json): RunOptions =>
  options.json && !options.detach ? { ...options, headless: true } : options;

export async function watchIfWanted(client: Client, { watch, ...reply }: Started): Promise<Reply | undefined> {
  if (watch) await (await import("../session.ts")).attachTo(client, { backlogs: watch });
  return reply.text ? reply : undefined;
}

async function agreesToLoad({ askUntil }: NonNullable<Client["prompt"]>): Promise<boolean> {
  const programs = indented(lastLeftOut().map(describeProgram).join("\n"));
  say(`This repository is not trusted yet, and its tasks need a plugin. These would run as you:\n${programs}`);
  const answer = await askUntil("Enter to trust it and go on, q to leave: ", (line) => {
    if (/^(y|yes|)$/i.test(line)) return true;
    return /^(q|quit|n|no)$/i.test(line) ? false : undefined;
  });
  return answer ?? false;
}
