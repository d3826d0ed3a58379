import fs from "node:fs";
import pty from "node-pty";
import { expect, test } from "vitest";
import { endTerminalTree, launchFiles, prepareLaunch } from "../../src/hosts/launcher.ts";
import { sandbox } from "../support/project.ts";
import { until } from "../support/until.ts";

/** The end of its input races the hang-up's signal, so there are many agents. */
const AGENTS = 40;

test("an agent that ends because its terminal has gone is not taken to have exited", async () => {
  const { top } = sandbox();
  const ids = Array.from({ length: AGENTS }, (_, n) => `hang-up-${process.pid}-${n}`);
  for (const id of ids) {
    const launch = { id, argv: ["/bin/sh", "-c", "echo up; while read -r line; do :; done"], cwd: top, env: {} };
    const [shell, ...args] = prepareLaunch(top, launch, "agent");
    const terminal = pty.spawn(shell, args, { cwd: top, env: {} });
    await new Promise((resolve) => terminal.onData(resolve));
    const { group } = launchFiles(top, id);
    await until("the launcher's note", () => fs.existsSync(group));
    terminal.destroy();
    await new Promise((resolve) => terminal.onExit(resolve));
    await endTerminalTree(id, top);
  }
  expect(ids.filter((id) => fs.existsSync(launchFiles(top, id).exit))).toEqual([]);
});
