import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import * as z from "zod";
import { assertDefined } from "../../core/errors.ts";
import { plain } from "../../core/text.ts";
import type { Assignment } from "../../ports/adapter.ts";
import { exitCodeOf, start } from "../../system/exec.ts";
import { parseJson } from "../../system/json.ts";
import { freePort } from "../../system/ports.ts";
import { permissionTable } from "./permissions.ts";

export interface Server {
  url: string;
  username: string;
  password: string;
  /** Ends it, if whilly started it. */
  stop(): Promise<void>;
}

/** The server that is already running, or else one for this agent alone. */
export async function openServer(assignment: Assignment): Promise<Server> {
  if (assignment.serverUrl === null) return startServer(assignment);
  return {
    url: assignment.serverUrl.replace(/\/+$/, ""),
    username: process.env.OPENCODE_SERVER_USERNAME || "opencode",
    password: process.env.OPENCODE_SERVER_PASSWORD ?? "",
    stop: async () => {},
  };
}

export const loginVariables = ({ username, password }: Pick<Server, "username" | "password">) => ({
  OPENCODE_SERVER_USERNAME: username,
  OPENCODE_SERVER_PASSWORD: password,
});

async function startServer(assignment: Assignment): Promise<Server> {
  const login = { username: "opencode", password: randomBytes(24).toString("hex") };
  const port = await freePort();
  const child = start(assignment.program, ["serve", "--hostname", "127.0.0.1", "--port", String(port)], {
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...settingsVariables(assignment), ...loginVariables(login) },
  });
  const exited = new Promise((resolve) => child.once("exit", resolve));
  let output = "";
  await new Promise<void>((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input: assertDefined(input) }).on("line", (line) => {
        output = `${output}${line}\n`.slice(-4000);
        if (line.includes("listening on")) resolve();
      });
    }
    exitCodeOf(child).then(
      () => reject(new Error(`opencode serve ended as it started. ${plain(output).trim()}`)),
      reject,
    );
  });
  return {
    url: `http://127.0.0.1:${port}`,
    ...login,
    async stop() {
      child.kill();
      await exited;
    },
  };
}

/** Adds to what the user has put in these variables. No settings file is touched. */
function settingsVariables(assignment: Assignment, env = process.env): Record<string, string> {
  const objectSchema = z.record(z.string(), z.unknown()).catch({});
  const theirs = (name: string) => objectSchema.parse(parseJson(env[name] || "{}", name).value);
  const permission = { ...theirs("OPENCODE_PERMISSION"), ...permissionTable(assignment) };
  // Otherwise the turn ends when a tool is refused while another is being asked about.
  const config = theirs("OPENCODE_CONFIG_CONTENT");
  const experimental = { ...objectSchema.parse(config.experimental), continue_loop_on_deny: true };
  return {
    OPENCODE_PERMISSION: JSON.stringify(permission),
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, experimental }),
  };
}
