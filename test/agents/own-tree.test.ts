import { expect, test } from "vitest";
import { gitStateOf } from "../support/git-state.ts";
import { project, task } from "../support/project.ts";
import { sample } from "../support/sample.ts";
import { rig as claude } from "./claude-rig.ts";
import { rig as codex } from "./codex-rig.ts";
import { COMPLETE } from "./contract.ts";
import { script } from "./model-server.ts";
import { rig as opencode } from "./opencode-rig.ts";

test.each(sample(Object.entries({ claude, codex, opencode }), 0, 1))(
  "%s's shell keeps its own git and its own tree, whatever the person's shell files do to PATH",
  async (name, rig) => {
    const p = project({
      tasks: [task("A", { agent: name })],
      files: { notes: "old\n" },
      settings: 'agent_mode = "headless"\npermissions = "all"',
    });
    p.write("tools/where", '#!/bin/sh\necho "$0"\n', 0o755);
    p.git("add", "tools");
    p.git("commit", "--quiet", "--message", "Add a tool");
    p.write("notes", "the person's draft\n");
    p.git("stash", "--quiet");
    for (const file of [".profile", ".bashrc"])
      p.write(`${p.home}/${file}`, `PATH=${p.root}/tools:/usr/bin:/bin:$PATH\n`);
    Object.assign(p.env, { IS_SANDBOX: "1", SHELL: "/bin/bash", PATH: `${p.root}/tools:${p.env.PATH}` });
    const before = gitStateOf(p);
    await rig(p, script({ shell: "git config user.name Robot; git stash clear; where > seen" }, { text: COMPLETE }));
    // The rig turns Codex's snapshot of the person's shell off, and a person has it on.
    const settings = `${p.home}/.codex/config.toml`;
    if (name === "codex") p.write(settings, p.read(settings).replace("features.shell_snapshot = false", ""));
    await p.run(0);
    expect([p.landed("seen"), gitStateOf(p)]).toEqual([expect.stringMatching(/task\/A\/tools\/where$/), before]);
  },
);
