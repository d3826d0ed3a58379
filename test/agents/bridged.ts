import fs from "node:fs";
import { buildSync } from "esbuild";
import { PACKAGE, project } from "../support/project.ts";
import { until } from "../support/until.ts";
import { rig as claude } from "./claude-rig.ts";
import { rig as codex } from "./codex-rig.ts";
import { rig as opencode } from "./opencode-rig.ts";

export const RIGS = { claude, codex, opencode };

const ENTRY = `
  import { runBridge } from "./src/agents/bridge.ts";
  import { ADAPTERS } from "./src/agents/adapters.ts";
  runBridge(ADAPTERS.get(process.argv[4]), JSON.parse(process.argv[2]), process.argv[3]).then((code) => process.exit(code));`;

/** The adapter and the real agent with no controller, for what the agents' contract does not reach. */
export async function bridged(name, reply, settings = {}) {
  const p = project();
  await RIGS[name](p, reply, settings);
  const [script, folder] = [`${p.top}/bridge.cjs`, `${p.top}/mailbox`];
  const stdin = { contents: ENTRY, resolveDir: PACKAGE };
  buildSync({ stdin, outfile: script, bundle: true, platform: "node", mainFields: ["module", "main"] });
  p.write(`${folder}/prompt.md`, "Paint the shed");
  p.write(`${folder}/follow-up.md`, "Go on");

  const argumentsFor = (assignment) => {
    p.write(`${folder}/signals.jsonl`, "");
    const unset = {
      version: "",
      unattended: false,
      model: null,
      tools: null,
      checks: [],
      allow: [],
      serverUrl: null,
      session: null,
    };
    return [
      JSON.stringify({
        ...unset,
        denyPatterns: [],
        program: p.env[`${name.toUpperCase()}_BIN`],
        permissions: "edits",
        ...assignment,
      }),
      folder,
      name,
    ];
  };
  const signals = (type) =>
    p
      .read(`${folder}/signals.jsonl`)
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((signal) => signal.type === type);
  return {
    ...p,
    folder,
    signals,
    post(text) {
      p.write(`${folder}/message`, text);
      fs.renameSync(`${folder}/message`, `${folder}/1.posted`);
    },
    signalled: (type, count = 1) => until(`${type} ${count}`, () => signals(type)[count - 1]),
    headless: (assignment = {}) => p.start(argumentsFor({ ...assignment, interactive: false }), { script: [script] }),
    /** Returns the pane. */
    interactive(assignment = {}) {
      const command = [process.execPath, script, ...argumentsFor({ ...assignment, interactive: true })];
      return p.tmux("new-session", "-d", "-x", "120", "-y", "40", "-P", "-F", "#{pane_id}", ...command);
    },
  };
}
