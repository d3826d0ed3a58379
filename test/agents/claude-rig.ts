import { until } from "../support/until.ts";
import { MODEL, mockModel } from "./claude-model.ts";
import { installed } from "./installed.ts";

/** The real Claude Code from this package's own install, with a scratch HOME, against a scripted model on loopback. */
export async function rig(p, reply, { trusted = true } = {}) {
  Object.assign(p.env, {
    CLAUDE_BIN: installed("claude"),
    ANTHROPIC_BASE_URL: await mockModel(reply),
    ANTHROPIC_AUTH_TOKEN: "dummy",
    ANTHROPIC_MODEL: MODEL,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    CLAUDE_CODE_TMPDIR: p.top,
  });
  const projects = trusted ? { [p.root]: { hasTrustDialogAccepted: true } } : {};
  p.write(`${p.home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, projects }));
  p.write(`${p.home}/.claude/settings.json`, JSON.stringify({ prefersReducedMotion: true }));
}

/** Only a subscription has usage limits. */
export function subscribe(p) {
  delete p.env.ANTHROPIC_AUTH_TOKEN;
  p.env.CLAUDE_CODE_OAUTH_TOKEN = "dummy";
}

/** Takes the option that the cursor is on, once that is this one. */
rig.choose = async (p, pane, option) => {
  const cursorOnIt = new RegExp(`❯.*${option}`);
  await p.shows(pane, cursorOnIt);
  // It drops keys that come just after a dialog opens, and nothing shows when that time is over.
  await until("the dialog to take Enter", () => {
    if (!cursorOnIt.test(p.screen(pane))) return true;
    p.tmux("send-keys", "-t", pane, "Enter");
  });
};

rig.approve = (p, pane) => rig.choose(p, pane, "Yes");

rig.submit = async (p, pane) => {
  await p.shows(pane, /❯\u00a0\S/);
  p.tmux("send-keys", "-t", pane, "Enter");
};

rig.write = (file_path, content) => ({ tool: "Write", input: { file_path, content } });
rig.subagent = { tool: "Agent", input: { description: "Ask", prompt: "Find the colour", run_in_background: true } };
