import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { project, task, WHILLY } from "../support/project.ts";

const ODD = "odd $(touch owned)";

const SHELLS = {
  bash: [["bash", "--norc", "-i"], 'eval "$(whilly completion bash)"'],
  zsh: [["zsh", "-f", "-i"], 'autoload -U compinit; compinit -u -D; eval "$(whilly completion zsh)"'],
  fish: [["fish", "--no-config", "-i"], "set fish_autosuggestion_enabled 0; whilly completion fish | source"],
};

test.each(Object.entries(SHELLS))(
  "%s completes commands, flags, values, files and task ids",
  async (_, [argv, load]) => {
    needs(argv[0]);
    const p = project({ tasks: [task("login-form"), task(ODD)], files: { "notes/PRD-shop.md": "" } });
    // What the shell has made of the line is shown, and not run.
    const script = `#!/bin/sh\ncase $1 in complet*) exec "${process.execPath}" "${WHILLY}" "$@";; esac\nprintf '<%s>' "$@"; echo\n`;
    p.write(`${p.top}/bin/whilly`, script, 0o755);
    p.env.PATH = `${p.top}/bin:${p.env.PATH}`;
    const terminal = p.terminal(argv);
    terminal.type(`${load}; echo loa''ded\r`);
    await terminal.shows(/^loaded/m);
    for (const [keys, words] of [
      ["appr\tlog\t", "<approve><login-form>"],
      ["diff od\t", `<diff><${ODD}>`],
      ["handoff sh\t--js\t", "<handoff><show><--json>"],
      ["run tas\t--isol\twork\t", "<run><tasks.json><--isolation><worktree>"],
      ["tasks notes/P\t", "<tasks><notes/PRD-shop.md>"],
    ]) {
      terminal.type(`whilly ${keys}\r`);
      await terminal.shows(new RegExp(words.replace(/[$()]/g, "\\$&")));
    }
    expect(p.has("owned")).toBe(false);
  },
);

test("a command is offered the tasks that suit it, and the others when none of those fits", async () => {
  const p = project({
    tasks: [task("landed"), task("lost", { status: "failed" }), task("later", { dependencies: ["lost"] })],
  });
  await p.run(1);
  const offered = async (...words) => (await p.whilly(0, "complete", "--", ...words)).out.match(/^\S+/gm);
  expect(await offered("revert", "l")).toEqual(["landed"]);
  expect(await offered("cancel", "")).toEqual(["lost", "later"]);
  expect(await offered("revert", "lo")).toEqual(["lost"]);
});
