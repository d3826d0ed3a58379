import fs from "node:fs";
import { Sqlite } from "../../src/journal/sqlite.ts";
import { advised, ready } from "../planning/oracle.ts";
import { project, task } from "../support/project.ts";

/** A folder for each release, with the journal, the branches and the backlog that it left. None ever changes. */
export const RELEASES = `${import.meta.dirname}/journals`;

const AGENT = `tell '{"type": "usage", "cost_usd": 0.25, "input_tokens": 900, "output_tokens": 40}'
if [ ! -e "$OUT/later" ]; then
  case $ID in
    failed) echo half > failed.half; git add .; git commit -qm Half; finish failed "It will not build"; exit;;
    blocked) finish blocked "The database is down"; exit;;
    working) echo half > working.half; git add .; git commit -qm Half; mark working; await never;;
  esac
fi
edit; finish complete "Did $ID. <lesson>The tests need no network.</lesson>"`;

/** Its tasks are named for the states in which a release's journal has them. */
export const everyState = () =>
  advised({
    agent: AGENT,
    settings:
      'gate = "strict"\nchecks = ["true"]\nmax_task_retries = 0\nmax_parallel = 9\nauto_merge = "no"\nbudget_usd = 20',
    tasks: [
      ...["merged", "done", "failed", "blocked", "working"].map((id) => ready(id)),
      ready("review", { review: true }),
      ready("handoff", { agent: "human" }),
      ready("pending", { dependencies: ["working"] }),
      ready("cancelled", { dependencies: ["working"] }),
      task("refused"),
    ],
  });

/** The same for what came with the fleet. A release's folder for it ends in `-fleet`. */
export function onWorkers() {
  const p = project({
    agent: `echo "$1" > "$ID.by"; echo notes > "$ID.scratch"\n${AGENT}`,
    files: { ".gitignore": "*.scratch\n" },
    settings: 'checks = ["true"]\nsetup = ["true"]\nteardown = ["true"]\nauto_merge = "no"\nmax_parallel = 3',
    tasks: [task("done"), task("contest", { best_of: ["ann", "bob"], review: true }), task("working")],
  });
  const tables = ["ann", "bob"].map((name) => `[agents.${name}]\ncommand = ["${p.top}/agent.sh", "${name}"]\n`);
  p.write("whilly.toml", `${p.read("whilly.toml")}\n${tables.join("")}`);
  return p;
}

/** The project as that release left it, but for its worktrees and logs. Only the scratch folder's name is changed. */
export function thawed(release) {
  const [p, from] = [release.endsWith("-fleet") ? onWorkers() : everyState(), `${RELEASES}/${release}`];
  const settings = p.read("whilly.toml");
  p.git("fetch", "--quiet", "--update-head-ok", `${from}/branches.bundle`, "+refs/heads/*:refs/heads/*");
  p.git("reset", "--quiet", "--hard");
  p.write("whilly.toml", settings);
  p.write("tasks.json", fs.readFileSync(`${from}/backlog.txt`));
  p.write(".git/whilly/tasks.owner", p.root);
  p.write(".whilly/.gitignore", "*\n");
  p.write(".whilly/journal.db", fs.readFileSync(`${from}/journal.db`));

  const database = new Sqlite(`${p.root}/.whilly/journal.db`);
  const [{ sql: guard }] = database.all("SELECT sql FROM sqlite_master WHERE name = 'events_stay'");
  database.exec("DROP TRIGGER events_stay");
  database.run("UPDATE events SET body = replace(body, ?, ?)", [fs.readFileSync(`${from}/folder.txt`, "utf8"), p.top]);
  database.exec(guard);
  // The snapshot still names the old folder, and the build that was frozen would read it in place of the events.
  database.exec("UPDATE snapshot SET maker = 'another build'");
  database.close();
  p.mark("later");
  return p;
}
