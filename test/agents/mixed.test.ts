import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";
import { rig as claude } from "./claude-rig.ts";
import { rig as codex } from "./codex-rig.ts";
import { rig as opencode } from "./opencode-rig.ts";

const RIGS = { claude, codex, opencode };

test("one backlog mixes the agents, and without tmux each takes its feedback in its own interface", async () => {
  const names = Object.keys(RIGS);
  const p = project({
    tasks: names.map((name, index) => task(name, { agent: name, dependencies: names.slice(0, index) })),
    files: { "make.sh": 'echo "$1" > "$WHILLY_TASK_ID.txt"' },
    settings: `use_tmux = false\nagent_mode = "interactive"\nallow = ["sh make.sh"]
      checks = ['test -e "$WHILLY_TASK_ID.txt" || { echo not-$((1+1))-made; false; }']`,
  });
  for (const [name, rig] of Object.entries(RIGS)) {
    await rig(p, ({ latest, afterTool }) =>
      !afterTool && latest.includes("not-2-made")
        ? { shell: `sh make.sh ${name}` }
        : { text: "<promise>COMPLETE</promise>" },
    );
  }
  await p.run(0);
  expect(names.map((name) => p.landed(`${name}.txt`))).toEqual(names);
  expect(p.events().filter(({ type, role }) => type === "terminal_planned" && role === "agent")).toHaveLength(
    names.length,
  );
  expect(p.sessions()).toEqual([]);
});
