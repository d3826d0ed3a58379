import { allowRunning } from "../../controller/trust/index.ts";
import { lastLeftOut } from "../../controller/trust/left-out.ts";
import { blamingTrust, describeProgram, leftOutText, NeedsTrust } from "../../project/untrusted.ts";
import { indented, note, onTerminal, say } from "../../terminal/output.ts";
import { askUntil } from "../question.ts";
import { run as runBacklogs } from "../run/index.ts";

/** `whilly run`. Where the screen before a first run cannot be drawn without a plugin, it asks to load the plugin. */
export async function run(...[backlogs, options]: Parameters<typeof runBacklogs>): Promise<void> {
  try {
    await runBacklogs(backlogs, options);
  } catch (error) {
    if (!(blamingTrust(error) instanceof NeedsTrust)) {
      if (lastLeftOut().length > 0) note(leftOutText(lastLeftOut()));
      throw error;
    }
    if (onTerminal() && !options.yes && !(await agreesToLoad())) return say("Nothing was started.");
    allowRunning();
    await runBacklogs(backlogs, options);
  }
}

async function agreesToLoad(): Promise<boolean> {
  const programs = indented(lastLeftOut().map(describeProgram).join("\n"));
  say(`This repository is not trusted yet, and its tasks need a plugin. These would run as you:\n${programs}`);
  const answer = await askUntil("Enter to trust it and go on, q to leave: ", (line) =>
    /^(y|yes|)$/i.test(line) ? true : /^(q|quit|n|no)$/i.test(line) ? false : undefined,
  );
  return answer ?? false;
}
