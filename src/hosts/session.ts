import { randomUUID } from "node:crypto";
import { ownFiles } from "../config/places.ts";
import { UserError } from "../core/errors.ts";
import type { SessionAddress } from "../core/events.ts";
import { repositoryName } from "../core/names.ts";
import { disk } from "../system/disk.ts";
import { build, whillyArgv } from "../system/package.ts";
import { launchFiles, prepareLaunch } from "./launcher.ts";
import { borderText, setOptions, type Tmux, type TmuxCommand, TmuxGone } from "./tmux.ts";

export interface Pane {
  id: string;
  window: string;
  /** Empty for a pane that the person made. */
  role: string;
  terminal: string;
  name: string;
  /** The mark of the last paste. */
  pasted: string;
  /** The active pane of its window. */
  active: boolean;
  dead: boolean;
  windowSize: { columns: number; rows: number };
  zoomed: boolean;
  /** What `arrange` last made of its window. */
  arranged: string;
  attached: boolean;
  socket: string;
  /** What its border says. */
  label: string;
  /** The layout that a person has switched the session to; empty if none. */
  layout: string;
  /** Of a panel, the build of whilly that started it. */
  build: string;
}

/** A label is one line with single spaces, so it cannot hold this. */
const BETWEEN_FIELDS = "  |  ";

const PANE_FORMAT = [
  ...["pane_id", "window_id", "@whilly_role", "@whilly_terminal", "@whilly_name", "@whilly_pasted", "pane_active"],
  ...["pane_dead", "window_width", "window_height", "window_zoomed_flag", "@whilly_arranged", "session_attached"],
  ...["socket_path", "@whilly_label", "@whilly_layout", "@whilly_build"],
]
  .map((field) => `#{${field}}`)
  .join(BETWEEN_FIELDS);

/** All of these are set on this session alone. */
const SESSION_OPTIONS = {
  "destroy-unattached": "off",
  // A new window is found by its name until it is tagged, and the user's hook could rename or split it first.
  "after-new-window": "",
  mouse: "on",
  status: "on",
  "status-style": "default",
  "status-left": "#[bold,reverse] #{?#{==:#{@whilly_role},panel},whilly,Ctrl-Q: back to the panel} #[default] ",
  "status-left-length": "30",
  "status-right": "#{?@whilly_needs,#[bold#,reverse#,fg=magenta] #{@whilly_needs} #[default],} #{@whilly_progress} ",
  "status-right-length": "50",
};

/** For each window that holds a pane of whilly's. */
export const BORDER_OPTIONS = {
  "pane-border-status": "top",
  "pane-border-format":
    "#{?@whilly_urgent,#[bold#,reverse#,fg=magenta],#{?pane_active,#[bold],}} #{@whilly_label} #[default]",
};

/** The hook that runs when a client attaches or switches to a session. */
const ARRIVAL = "client-session-changed";

/** A server that is shutting down still answers for a moment, and refuses. */
const OPEN_TRIES = 5;

/** This repository's tmux session. Its first window holds the panel, which keeps it alive between agents. */
export class Session {
  readonly name: string;
  /** Exactly this session: without the `=`, tmux would also match longer names. */
  readonly target: string;
  #opening: Promise<SessionAddress> | null = null;

  constructor(
    readonly tmux: Tmux,
    readonly root: string,
  ) {
    this.name = `whilly-${repositoryName(root)}`;
    this.target = `=${this.name}:`;
  }

  /** Empty when there is no session. */
  async panes(): Promise<Pane[]> {
    const listing = await this.tmux.ask(["list-panes", "-s", "-t", this.target, "-F", PANE_FORMAT]);
    return listing ? listing.split("\n").map(parsePane) : [];
  }

  /** Makes the session and its panel, where either is missing. `unwatched`, the panel starts when someone arrives. */
  open({ unwatched = false } = {}): Promise<SessionAddress> {
    this.#opening ??= this.#open(OPEN_TRIES, unwatched).finally(() => {
      this.#opening = null;
    });
    return this.#opening;
  }

  /** Ends the session, unless someone is attached or anything lives in it but the panel and the caller itself. */
  async closeIfUnused(): Promise<void> {
    const panes = await this.panes();
    const isCaller = (pane: Pane) => pane.role === "controller" && pane.terminal === process.env.WHILLY_TERMINAL;
    const unused = panes.every((pane) => !pane.attached && (pane.role === "panel" || isCaller(pane)));
    if (panes.length === 0 || !unused) return;
    // The caller may go with the session, so its key table goes in the same call. Binding first makes sure there is one.
    const forgetKeys = [
      ["bind-key", "-T", this.name, "F12", "last-pane"],
      ["unbind-key", "-a", "-T", this.name],
    ];
    await this.tmux.ask(["set-option", "-u", "-t", this.target, "key-table"], ...forgetKeys, [
      "kill-session",
      "-t",
      this.target,
    ]);
  }

  async #open(tries: number, unwatched: boolean): Promise<SessionAddress> {
    const panes = await this.panes();
    const panel = panes.find((pane) => pane.role === "panel" && !pane.dead);
    if (panel?.build === build) {
      if (!unwatched) await this.tmux.ask(["wait-for", "-S", panel.terminal]);
      return { name: this.name, socket: panel.socket };
    }

    const id = `panel-${randomUUID().slice(0, 8)}`;
    const { run } = ownFiles(this.root);
    const launch = { id, argv: whillyArgv("panel", "--stage"), cwd: this.root, env: {} };
    if (panel) {
      // It is from before an upgrade, and would go by the old rules.
      await this.tmux.ask(
        ["respawn-pane", "-k", "-t", panel.id, "--", ...prepareLaunch(run, launch, "panel")],
        ...setOptions(["-p", "-t", panel.id], { "@whilly_terminal": id, "@whilly_build": build }),
      );
      return { name: this.name, socket: panel.socket };
    }
    const waits = unwatched && !panes.some((pane) => pane.attached);
    const argv = prepareLaunch(run, launch, waits ? "waiting panel" : "panel");
    const onArrival = ["set-hook", "-t", this.target, ARRIVAL, `wait-for -S ${id} ; set-hook -u ${ARRIVAL}`];
    const create =
      panes.length > 0
        ? ["new-window", "-t", this.target]
        : ["new-session", "-s", this.name, "-c", this.root.replaceAll("#", "##"), "-x", "200", "-y", "50"];
    // The user's hooks may have renamed a new session's window already.
    const window = `${this.target}${panes.length > 0 ? `=${id}` : "^"}`;
    try {
      const socket = await this.tmux.run(
        [...create, "-d", "-n", id, "-P", "-F", "#{socket_path}", "--", ...argv],
        ...setOptions(["-t", this.target], SESSION_OPTIONS),
        ...setOptions(["-w", "-t", window], { "window-size": "latest" }),
        ...setOptions(["-p", "-t", window], { "@whilly_build": build }),
        ...tagPane(window, { role: "panel", id, name: "panel", label: "whilly" }),
        ...(waits ? [onArrival] : []),
      );
      if (!socket)
        throw new UserError("tmux could not start its server. Check tmux_socket, and that its folder exists.");
      return { name: this.name, socket };
    } catch (error) {
      disk.remove(launchFiles(run, id).start);
      const raced = error instanceof TmuxGone || String(error).includes("duplicate session");
      if (raced && tries > 1) return this.#open(tries - 1, unwatched);
      throw error;
    }
  }
}

/** Marks a new window's only pane as whilly's, and gives the window its lasting name. */
export function tagPane(
  window: string,
  tags: { role: string; id: string; name: string; label: string },
): TmuxCommand[] {
  return [
    ...setOptions(["-p", "-t", window], {
      "remain-on-exit": "off",
      "@whilly_role": tags.role,
      "@whilly_terminal": tags.id,
      "@whilly_name": tags.name,
      "@whilly_label": borderText(tags.label),
    }),
    ...setOptions(["-w", "-t", window], BORDER_OPTIONS),
    ["rename-window", "-t", window, "--", tags.name],
  ];
}

function parsePane(row: string): Pane {
  const fields = row.split(BETWEEN_FIELDS);
  const next = () => fields.shift() ?? "";
  const flag = () => Number(next()) > 0;
  return {
    id: next(),
    window: next(),
    role: next(),
    terminal: next(),
    name: next(),
    pasted: next(),
    active: flag(),
    dead: flag(),
    windowSize: { columns: Number(next()), rows: Number(next()) },
    zoomed: flag(),
    arranged: next(),
    attached: flag(),
    socket: next(),
    label: next(),
    layout: next(),
    build: next(),
  };
}
